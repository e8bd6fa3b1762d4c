#include "troupe/net/acceptor.hpp"

#include "troupe/core/error.hpp"
#include "troupe/core/loop.hpp"

#include <sys/socket.h>

namespace troupe::net {
namespace {

using namespace std::chrono_literals;

constexpr int accepts_per_turn = 32;
constexpr duration longest_yield = 2ms;
constexpr duration pause_after_failure = 20ms;

} // namespace

acceptor::acceptor(loop& home, std::shared_ptr<listener> source, logger log,
                   unique_function<void(descriptor)> on_connection)
    : home_(home), source_(std::move(source)), log_(std::move(log)),
      on_connection_(std::move(on_connection)), socket_(source_->join(load_)),
      watch_(home, socket_, [this](io_events) { on_ready(); }),
      resume_(home, [this] { watch_.want({.read = true}); }) {
  watch_.want({.read = true});
}

acceptor::~acceptor() {
  watch_.want({});
  source_->leave(load_);
}

void acceptor::close() {
  watch_.want({});
  if (const auto last = source_->leave(load_))
    for (int taken = 0; taken < SOMAXCONN && accept_one(); ++taken) {
    }
  resume_.cancel();
}

void acceptor::on_ready() {
  const auto now = home_.now();
  if (now - last_yield_ > longest_yield)
    yielding_since_ = never;
  const bool overdue = home_.host().is_virtual() || now >= after(yielding_since_, longest_yield);
  for (int taken = 0; taken < accepts_per_turn; ++taken) {
    const auto lightest = source_->lightest();
    if (!overdue && load_ > lightest + lightest / 16) {
      // The socket stays readable, so the loop comes back here on its next turn.
      if (taken == 0) {
        yielding_since_ = std::min(yielding_since_, now);
        last_yield_ = now;
      }
      return;
    }
    yielding_since_ = never;
    if (!accept_one())
      return;
  }
}

bool acceptor::accept_one() {
  descriptor accepted{accept4(socket_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
  if (accepted) {
    on_connection_(std::move(accepted));
    return true;
  }
  const int failure = errno;
  if (failure == EAGAIN || failure == ECONNABORTED)
    return failure == ECONNABORTED;
  // Out of descriptors or memory: the connection stays in the backlog until some are free.
  const auto now = home_.now();
  if (now >= quiet_until_) {
    log_.warn("cannot accept a connection: {}", system_message(failure));
    quiet_until_ = now + 5s;
  }
  watch_.want({});
  resume_.set(now + pause_after_failure);
  return false;
}

} // namespace troupe::net
