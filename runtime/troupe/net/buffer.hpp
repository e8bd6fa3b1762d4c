#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

namespace troupe::net {

/// Bytes that are added at the back and taken from the front. Only `reserve` and `append` move
/// them.
class buffer {
public:
  /// More than is worth keeping between messages.
  static constexpr std::size_t large = std::size_t{1} << 20;

  std::string_view view() const noexcept { return {storage_.get() + begin_, size()}; }
  std::size_t size() const noexcept { return end_ - begin_; }
  bool empty() const noexcept { return begin_ == end_; }
  std::size_t capacity() const noexcept { return capacity_; }

  /// All the room at the back, which is at least `wanted`. Follow it with `commit`.
  std::span<char> reserve(std::size_t wanted) {
    if (capacity_ - end_ < wanted)
      make_room(wanted);
    return {storage_.get() + end_, capacity_ - end_};
  }

  void commit(std::size_t count) noexcept { end_ += count; }

  void append(std::string_view bytes) {
    std::ranges::copy(bytes, reserve(bytes.size()).data());
    commit(bytes.size());
  }

  void consume(std::size_t count) noexcept {
    begin_ += count;
    if (empty())
      clear();
  }

  /// Keeps one large message from holding its memory for as long as the connection lives.
  void shrink(std::size_t kept = large) noexcept {
    if (empty() && capacity_ > kept)
      *this = {};
  }

  void clear() noexcept { begin_ = end_ = 0; }

private:
  void make_room(std::size_t wanted) {
    const auto held = view();
    if (held.size() + wanted > capacity_ || held.size() > begin_) {
      capacity_ = std::max(2 * held.size(), held.size() + wanted);
      auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
      std::ranges::copy(held, larger.get());
      storage_ = std::move(larger);
    } else {
      std::ranges::copy(held, storage_.get());
    }
    begin_ = 0;
    end_ = held.size();
  }

  std::unique_ptr<char[]> storage_;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

} // namespace troupe::net
