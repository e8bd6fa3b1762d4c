#include "troupe/net/acceptor.hpp"

#include "troupe/core/error.hpp"
#include "troupe/core/io_watch.hpp"
#include "troupe/core/loop.hpp"
#include "troupe/core/timer.hpp"

#include <sys/socket.h>

#include <algorithm>

namespace troupe::net {
namespace {

using namespace std::chrono_literals;

constexpr int accepts_per_turn = 32;
constexpr duration longest_yield = 2ms;
constexpr duration pause_after_failure = 20ms;

descriptor accept_from(int socket) {
  for (;;)
    if (descriptor accepted{accept4(socket, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
        accepted || errno != ECONNABORTED)
      return accepted;
}

} // namespace

/// Watches a listener for all of its acceptors on one loop, since epoll takes a socket only once.
class accept_watch {
public:
  accept_watch(loop& home, listener& source, int socket, logger log)
      : home_(home), source_(source), socket_(socket), log_(std::move(log)),
        watch_(home, socket, [this](io_events) { on_ready(); }),
        resume_(home, [this] { resume(); }) {
    resume();
  }

  std::vector<acceptor*> members;

private:
  void resume() {
    if (!watch_.want({.read = true}))
      pause(errno);
  }

  void on_ready() {
    const auto now = home_.now();
    if (now - last_yield_ > longest_yield)
      yielding_since_ = never;
    const bool overdue = home_.host().is_virtual() || now >= after(yielding_since_, longest_yield);
    for (int taken = 0; taken < accepts_per_turn; ++taken) {
      auto& chosen = *std::ranges::min(members, std::less{},
                                       [](const acceptor* each) { return each->load_.load(); });
      const auto lightest = source_.lightest();
      if (chosen.load_ >= acceptor::not_serving && lightest < acceptor::not_serving) {
        watch_.want({});
        resume_.set(now + longest_yield);
        return;
      }
      if (!overdue && chosen.load_ > lightest + lightest % acceptor::not_serving / 16) {
        // The socket stays readable, so the loop comes back here on its next turn.
        if (taken == 0) {
          yielding_since_ = std::min(yielding_since_, now);
          last_yield_ = now;
        }
        return;
      }
      yielding_since_ = never;
      auto accepted = accept_from(socket_);
      if (!accepted) {
        if (errno != EAGAIN)
          pause(errno);
        return;
      }
      chosen.on_connection_(std::move(accepted));
    }
  }

  /// Out of descriptors or memory: the connection stays in the backlog until some are free.
  void pause(int failure) {
    const auto now = home_.now();
    if (now >= quiet_until_) {
      log_.warn("cannot accept a connection: {}", system_message(failure));
      quiet_until_ = now + 5s;
    }
    watch_.want({});
    resume_.set(now + pause_after_failure);
  }

  loop& home_;
  listener& source_;
  int socket_;
  logger log_;
  time_point yielding_since_ = never;
  time_point last_yield_;
  time_point quiet_until_;
  io_watch watch_;
  timer resume_;
};

acceptor::acceptor(loop& home, std::shared_ptr<listener> source, const logger& log,
                   unique_function<void(descriptor)> on_connection)
    : source_(std::move(source)), on_connection_(std::move(on_connection)) {
  const int socket = source_->join(load_);
  auto& shared = source_->watch_on(home);
  watch_ = shared.lock();
  if (!watch_)
    shared = watch_ = std::make_shared<accept_watch>(home, *source_, socket, log);
  watch_->members.push_back(this);
}

acceptor::~acceptor() {
  leave();
}

void acceptor::close() {
  const auto last = leave();
  for (int taken = 0; last && taken < SOMAXCONN; ++taken) {
    auto accepted = accept_from(last.get());
    if (!accepted)
      return;
    on_connection_(std::move(accepted));
  }
}

descriptor acceptor::leave() {
  if (!watch_)
    return {};
  std::erase(watch_->members, this);
  watch_.reset();
  return source_->leave(load_);
}

} // namespace troupe::net
