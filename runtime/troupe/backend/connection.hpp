#pragma once

#include "troupe/backend/call.hpp"
#include "troupe/core/io_watch.hpp"
#include "troupe/core/timer.hpp"

#include <deque>

namespace troupe::backend {

/// One connection to a server that answers in order. A driver derives from it. While it is busy it
/// belongs to one loop's lane; while it is idle, to no loop. If a function of the driver throws,
/// the connection is lost.
class connection : public std::enable_shared_from_this<connection> {
public:
  connection() = default;
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;
  virtual ~connection() = default;

  /// Connects and logs in. Throws `unreachable` if trying again may help.
  virtual task<> open(time_point deadline) = 0;

  /// Whether an idle one has been closed or spoken to by its server.
  bool is_stale() const noexcept;

protected:
  virtual int socket() const noexcept = 0;

  /// Each takes all that it needs from the call now, and is answered once.
  virtual void encode(call& request) = 0;
  virtual void encode_ping() = 0;

  /// Sends what has been encoded, as far as the socket takes it.
  virtual void transmit() = 0;
  virtual void on_ready(io_events ready) = 0;

  /// Whether a further call may wait behind those that it has.
  virtual bool takes_more() const noexcept { return true; }

  /// Whether its last caller has left it fit for the next.
  virtual bool is_reusable() const noexcept { return true; }

  /// Runs when it has been lost.
  virtual void on_lost() noexcept {}

  /// The request that the next reply is for; null if that was given up or is a ping.
  template <class Call>
  Call* head() const noexcept {
    auto* first = pending_.front();
    return first != nullptr && first->purpose_ == call::purpose::request ? static_cast<Call*>(first)
                                                                         : nullptr;
  }

  void answered(std::exception_ptr failure = {});
  std::size_t load() const noexcept { return pending_.size(); }
  time_point now() const { return home_->now(); }

  /// It reads at first, and must be left reading whenever it has no call.
  void want(io_events wanted);

private:
  friend lane;

  loop* home_ = nullptr;
  std::optional<io_watch> watch_;
  /// Closes it if it has only calls that were given up, and those take too long.
  std::optional<timer> patience_;
  /// Null for a call that was given up.
  std::deque<call*> pending_;
  std::size_t given_up_ = 0;
  time_point held_since_;
  bool reserved_ = false;
  /// It takes no more calls, and goes back to the stock when it has answered these.
  bool leaving_ = false;
  bool has_unsent_ = false;
};

} // namespace troupe::backend
