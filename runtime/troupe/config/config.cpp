#include "troupe/config/config.hpp"

namespace troupe {

config config::file(std::filesystem::path path) {
  config made;
  made.form_ = form::file;
  made.path_ = std::move(path);
  return made;
}

config config::text(std::string toml) {
  config made;
  made.text_ = std::move(toml);
  return made;
}

config config::json(std::string text) {
  config made;
  made.form_ = form::json;
  made.text_ = std::move(text);
  return made;
}

config& config::set(std::string assignment) {
  assignments_.push_back(std::move(assignment));
  return *this;
}

} // namespace troupe
