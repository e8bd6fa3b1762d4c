#include "troupe/config/config.hpp"

#include "troupe/config/files.hpp"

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

config config::snapshot() const {
  return with_bytes(text_ || form_ != form::file ? text_.value_or("") : read_config_file(path_));
}

config config::with_bytes(std::string bytes) const {
  auto made = *this;
  made.text_ = std::move(bytes);
  if (base_.empty())
    made.base_ = std::filesystem::current_path();
  return made;
}

config& config::overlay(std::string name, std::string toml) {
  overlay_.emplace(std::move(name), std::move(toml));
  return *this;
}

std::filesystem::path config::absolute_path() const {
  return form_ == form::file ? std::filesystem::absolute(base_ / path_) : "";
}

} // namespace troupe
