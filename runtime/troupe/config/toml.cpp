#include "troupe/config/toml.hpp"

namespace troupe::codec {
namespace {

void convert(const reader& in, const unique_function<void(toml::node&&)>& add) {
  const auto& value = in.raw();
  if (in.is_table()) {
    toml::table table;
    foreign<toml::table>::read(in, table);
    add(std::move(table));
  } else if (value.as<node::list>() != nullptr) {
    toml::array items;
    for (std::size_t i = 0; i < in.count_items(); ++i)
      convert(in.item(i), [&](toml::node&& made) { items.push_back(std::move(made)); });
    add(std::move(items));
  } else if (const auto* flag = value.as<bool>()) {
    add(toml::value{*flag});
  } else if (const auto* real = value.as<double>()) {
    add(toml::value{*real});
  } else if (!in.is_text() && !in.is_null()) {
    add(toml::value{in.integer(INT64_MIN, INT64_MAX).value_or(0)});
  } else {
    add(toml::value{std::string{in.text().value_or("")}});
  }
}

} // namespace

void foreign<toml::table>::read(const reader& in, toml::table& out) {
  out.clear();
  in.each_entry([&](std::string_view key, const reader& entry) {
    convert(entry, [&](toml::node&& made) { out.insert(key, std::move(made)); });
  });
}

} // namespace troupe::codec
