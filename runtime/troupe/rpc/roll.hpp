#pragma once

#include "troupe/rpc/endpoint.hpp"

#include <atomic>
#include <mutex>

namespace troupe::rpc {

struct door;

/// All the places where one service can be called. Any thread may use it.
class roll {
public:
  struct contents {
    std::vector<location> remote;
    std::vector<std::shared_ptr<door>> local;
  };

  /// Rises with every change, and is cheap to read.
  std::uint64_t version() const noexcept { return version_.load(std::memory_order_acquire); }

  contents read() const {
    const std::lock_guard lock{mutex_};
    return contents_;
  }

  template <class Change>
  void change(Change apply) {
    const std::lock_guard lock{mutex_};
    apply(contents_);
    ++version_;
  }

private:
  mutable std::mutex mutex_;
  contents contents_;
  std::atomic<std::uint64_t> version_ = 1;
};

} // namespace troupe::rpc
