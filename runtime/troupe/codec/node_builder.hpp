#pragma once

#include "troupe/codec/node.hpp"

#include <boost/container/small_vector.hpp>

#include <memory>
#include <memory_resource>

namespace troupe::codec {

/// Where a parser builds one value, children first. The nodes last as long as it does, and refer
/// to the text that they were given. A small value allocates nothing.
class node_builder {
public:
  /// A key is added as text, before its value.
  template <class T>
  void add(T value) {
    loose_.emplace_back().content.emplace<T>(value);
  }

  /// For text that would not last.
  void add_copy(std::string_view text) {
    add(std::string_view{keep(text.data(), text.size()), text.size()});
  }

  /// Of the last `size` values.
  void add_list(std::size_t size) { add(node::list{gather(size), size}); }
  void add_table(std::size_t size) { add(node::table{gather(2 * size), size}); }

  const node& root() const noexcept { return loose_.back(); }

private:
  template <class T>
  const T* keep(const T* first, std::size_t count) {
    auto* kept = static_cast<T*>(memory_.allocate(count * sizeof(T), alignof(T)));
    std::uninitialized_copy_n(first, count, kept);
    return kept;
  }

  const node* gather(std::size_t count) {
    const auto rest = loose_.size() - count;
    const auto* kept = keep(loose_.data() + rest, count);
    loose_.erase(loose_.begin() + static_cast<std::ptrdiff_t>(rest), loose_.end());
    return kept;
  }

  alignas(node) std::byte space_[2048];
  std::pmr::monotonic_buffer_resource memory_{space_, sizeof space_};
  boost::container::small_vector<node, 48> loose_;
};

} // namespace troupe::codec
