#include "troupe/net/acceptor.hpp"

#include "troupe/core/error.hpp"
#include "troupe/core/io_watch.hpp"
#include "troupe/core/loop.hpp"
#include "troupe/core/throttle.hpp"
#include "troupe/core/timer.hpp"
#include "troupe/net/pressure.hpp"

#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>

namespace troupe::net {
namespace {

using namespace std::chrono_literals;

constexpr int accepts_per_turn = 256;
constexpr duration longest_yield = 2ms;
constexpr duration pause_after_failure = 20ms;

constexpr rlim_t largest_reserve = 1024;

rlim_t most_descriptors() {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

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
    const auto most = most_descriptors();
    const auto reserve = std::min(most / 8, largest_reserve);
    for (int taken = 0; taken < accepts_per_turn; ++taken) {
      auto& chosen = *std::ranges::min(
          members, std::less{}, [](const acceptor* each) { return each->member_.load.load(); });
      const auto lightest = source_.lightest();
      if (chosen.member_.load >= acceptor::not_serving && lightest < acceptor::not_serving)
        return rest(longest_yield);
      if (!overdue && chosen.member_.load > lightest + lightest % acceptor::not_serving / 16) {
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
      // The kernel gives out the lowest number that is free.
      const auto left = most - std::min<rlim_t>(accepted.get(), most);
      chosen.member_.take({.socket = std::move(accepted), .is_surplus = left <= reserve});
      if (left <= reserve)
        warn("few descriptors are left, so new connections are refused");
      if (left <= reserve / 2)
        return rest(left <= reserve / 4 ? 2 * pressure::surplus_time : pause_after_failure);
    }
  }

  /// Out of descriptors or memory: the connection stays in the backlog until some are free.
  void pause(int failure) {
    warn("cannot accept a connection: " + system_message(failure));
    rest(pause_after_failure);
  }

  void rest(duration span) {
    watch_.want({});
    resume_.set(home_.now() + span);
  }

  void warn(std::string_view text) {
    if (warnings_.admits(home_.now()))
      log_.warn("{}", text);
  }

  loop& home_;
  listener& source_;
  int socket_;
  logger log_;
  time_point yielding_since_ = never;
  time_point last_yield_;
  throttle warnings_{5s};
  io_watch watch_;
  timer resume_;
};

acceptor::acceptor(loop& home, std::shared_ptr<listener> source, const logger& log,
                   unique_function<void(arrival)> on_connection)
    : source_(std::move(source)), member_{std::move(on_connection)} {
  const int socket = source_->join(member_, home.host().binds_ports());
  if (socket < 0)
    return;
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
    member_.take({std::move(accepted)});
  }
}

descriptor acceptor::leave() {
  if (watch_)
    std::erase(watch_->members, this);
  watch_.reset();
  return source_->leave(member_);
}

} // namespace troupe::net
