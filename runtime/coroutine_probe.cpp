// Exits with 0 if the compiler keeps a temporary aggregate intact across a co_await. g++ 12 moves
// its members bit by bit and destroys them twice.
#include <coroutine>

namespace {

struct tally {
  int alive = 0;
  bool moved_unseen = false;
};

class tracked {
public:
  explicit tracked(tally& counts) : counts_(counts) { ++counts_.alive; }
  tracked(const tracked& other) : tracked(other.counts_) {}
  tracked& operator=(const tracked&) = delete;
  ~tracked() {
    --counts_.alive;
    counts_.moved_unseen |= self_ != this;
  }

private:
  tally& counts_;
  const tracked* self_ = this;
};

struct aggregate {
  tracked member;
  int number;
};

struct coroutine {
  struct promise_type {
    coroutine get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

std::suspend_never take(aggregate /*unused*/) { // NOLINT(performance-unnecessary-value-param)
  return {};
}

coroutine run(tally& counts) {
  const tracked value{counts};
  co_await take(aggregate{value, 1});
}

} // namespace

int main() {
  tally counts;
  run(counts);
  return counts.alive == 0 && !counts.moved_unseen ? 0 : 1;
}
