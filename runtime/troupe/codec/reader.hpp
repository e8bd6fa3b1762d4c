#pragma once

#include "troupe/codec/byte_size.hpp"
#include "troupe/codec/node.hpp"
#include "troupe/core/function.hpp"
#include "troupe/core/time.hpp"

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace troupe::codec {

/// The keys and list positions that lead to a value.
using key_path = std::vector<std::variant<std::string, std::size_t>>;

/// Whether TOML takes `key` without quotes.
bool is_bare_key(std::string_view key);

/// As in `services.orders.needs[1]`.
std::string to_string(const key_path& path);

struct fault {
  key_path path;
  /// Continues a sentence that begins with the path: "must be a number".
  std::string message;
};

/// The rules and the findings of reading one input.
struct reading {
  /// Further faults are not recorded.
  static constexpr std::size_t max_faults = 100;

  /// Typed by people: text may stand for a number or a boolean, the case of a choice does not
  /// matter, and an unknown key is a fault. Otherwise types are exact and unknown keys ignored.
  bool handwritten = false;
  /// Written by a program that may be Go's: a key matches in any letter case, and null stands for
  /// an empty list, map or blob.
  bool from_go = false;
  /// Whether a blob is its bytes, rather than base64.
  bool has_raw_bytes = false;
  /// False if more is to be layered over it, so that nothing counts as missing.
  bool whole = true;
  /// What relative paths are relative to.
  std::filesystem::path directory;
  std::vector<fault> faults;

  /// Throws `invalid` if there are any. `subject` stands for the empty path.
  void throw_faults(std::string_view subject) const;
};

/// One value of a parsed input. A function that returns nothing has recorded a
/// fault. Messages never repeat a value that could be a secret.
class reader {
public:
  reader(const node& value, reading& state) noexcept : value_(&value), state_(&state) {}

  void fail(std::string message) const;

  /// Whether more faults would be recorded, and so are worth looking for.
  bool wants_faults() const noexcept { return state_->faults.size() < reading::max_faults; }
  bool is_whole() const noexcept { return state_->whole; }
  std::size_t fault_count() const noexcept { return state_->faults.size(); }
  const std::filesystem::path& directory() const noexcept { return state_->directory; }

  const node& raw() const noexcept { return *value_; }

  bool is_null() const noexcept { return value_->as<std::nullptr_t>() != nullptr; }
  bool is_text() const noexcept { return value_->as<std::string_view>() != nullptr; }
  bool is_table() const noexcept { return value_->as<node::table>() != nullptr; }

  std::optional<bool> boolean() const;
  std::optional<std::int64_t> integer(std::int64_t min, std::int64_t max) const;
  std::optional<std::uint64_t> natural(std::uint64_t max) const;
  std::optional<double> real(double max) const;
  std::optional<std::string_view> text() const;
  std::optional<std::filesystem::path> path() const;
  std::optional<byte_size> size() const;

  std::optional<std::string> bytes() const;

  /// With `as_wall_time`, one that a `wall_time` can hold.
  std::optional<timestamp> time(bool as_wall_time) const;

  /// A duration that is a whole multiple of `resolution`.
  std::optional<duration> span(duration resolution) const;

  /// The position of the text in `names`.
  std::optional<std::size_t> choice(std::span<const std::string_view> names) const;

  /// The value under `key`, null if there is none. It refers to this reader and to `key`.
  /// Each lookup by key goes through the table; `each_entry` is for one of any size.
  reader operator[](std::string_view key) const noexcept;

  /// The same, but empty if there is none.
  std::optional<reader> member(std::string_view key) const noexcept;

  /// Whether this is a table with `key`.
  bool has(std::string_view key) const noexcept;

  /// False if this is not a table. In handwritten input, each key not in `known` is a fault.
  bool table(std::span<const std::string_view> known) const;

  /// Zero, with a fault, if this is not a list.
  std::size_t count_items() const;
  /// `position` is less than that. It refers to this reader.
  reader item(std::size_t position) const noexcept {
    return {value_->as<node::list>()->items[position], *this, position};
  }

  void each_entry(const unique_function<void(std::string_view, const reader&)>& visit) const;

private:
  using step = std::variant<std::string_view, std::size_t>;

  reader(const node& value, const reader& parent, step from_parent) noexcept
      : value_(&value), state_(parent.state_), parent_(&parent), step_(from_parent) {}

  std::nullopt_t expected(std::string_view what) const;
  bool expect_table() const;
  /// Empty if it is no text.
  std::string_view word() const noexcept;
  bool is_empty_for_go() const noexcept { return state_->from_go && is_null(); }
  const node* find(std::string_view key) const noexcept;

  template <class Number>
  std::optional<Number> number() const;

  template <class Integer>
  std::optional<Integer> whole(Integer min, Integer max) const;

  const node* value_;
  reading* state_;
  const reader* parent_ = nullptr;
  step step_;
};

} // namespace troupe::codec
