#include "troupe/config/listing.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

namespace troupe {
namespace {

namespace bj = boost::json;
using codec::key_path;
using codec::outline;
using form = outline::form;

std::string toml_key(std::string_view key) {
  return codec::is_bare_key(key) ? std::string{key} : json::encode(key);
}

class lister {
public:
  explicit lister(const document& source) : source_(source) {}

  void list(const outline& value, const std::string& key) {
    if (value.absent)
      return;
    const auto* given = source_.find(path_);
    if (value.shape == form::any && given != nullptr) {
      list(untyped(*given), key);
    } else if (value.shape == form::table || (value.shape == form::map && !value.members.empty())) {
      for (const auto& [name, member] : value.members) {
        const bool is_shorthand =
            name == value.shorthand && given != nullptr && !given->is_object();
        const auto below = key.empty() ? toml_key(name) : key + "." + toml_key(name);
        if (is_shorthand)
          list(member, below);
        else
          at(name, [&] { list(member, below); });
      }
    } else if (value.shape != form::any) {
      fmt::format_to(std::back_inserter(text), "{} = {}  # {}\n", key, inline_text(value),
                     source_.source_of(path_).value_or("default"));
    }
  }

  std::string text;

private:
  template <class Work>
  void at(key_path::value_type step, Work work) {
    path_.push_back(std::move(step));
    work();
    path_.pop_back();
  }

  std::string inline_text(const outline& value) {
    if (const auto* given = value.shape == form::any ? source_.find(path_) : nullptr)
      return inline_text(untyped(*given));
    if (value.shape != form::list && value.shape != form::map && value.shape != form::table)
      return value.json;
    const bool is_list = value.shape == form::list;
    std::vector<std::string> parts;
    for (const auto& [name, member] : value.members)
      at(is_list ? key_path::value_type{parts.size()} : name, [&] {
        if (const auto shown = member.absent ? "" : inline_text(member); !shown.empty())
          parts.push_back(is_list ? shown : fmt::format("{} = {}", toml_key(name), shown));
      });
    return fmt::format("{}{}{}", is_list ? '[' : '{', fmt::join(parts, ", "), is_list ? ']' : '}');
  }

  /// With no type to say what is secret, all text counts as such.
  static outline untyped(const bj::value& given) {
    outline made{.shape = given.is_object()  ? form::map
                          : given.is_array() ? form::list
                                             : form::text};
    if (given.is_object())
      for (const auto& each : given.get_object())
        made.add(each.key(), untyped(each.value()));
    else if (given.is_array())
      for (const auto& each : given.get_array())
        made.add("", untyped(each));
    else if (given.is_double())
      made.json = fmt::format("{:#}", given.get_double());
    else
      made.json = given.is_string() ? json::encode(secret{}) : bj::serialize(given);
    return made;
  }

  const document& source_;
  key_path path_;
};

} // namespace

std::string list_values(const outline& effective, const document& source) {
  lister made{source};
  made.list(effective, "");
  return std::move(made.text);
}

} // namespace troupe
