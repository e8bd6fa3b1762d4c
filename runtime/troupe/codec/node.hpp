#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

namespace troupe::codec {

/// One value of a parsed input, in any format. It owns nothing: see `node_builder`.
struct node {
  struct list {
    const node* items;
    std::size_t size;
  };

  /// Keys and values in turn. Where a key comes twice, the last counts.
  struct table {
    const node* parts;
    std::size_t size;

    std::string_view key(std::size_t position) const noexcept {
      return *parts[2 * position].as<std::string_view>();
    }

    const node& value(std::size_t position) const noexcept { return parts[2 * position + 1]; }
  };

  /// Null if it holds something else.
  template <class T>
  const T* as() const noexcept {
    return std::get_if<T>(&content);
  }

  std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double, std::string_view, list,
               table>
      content;
};

} // namespace troupe::codec
