#pragma once

#include "troupe/backend/stock.hpp"
#include "troupe/core/task_group.hpp"

namespace troupe::backend {

/// One loop's calls to a pool, and the connections that it holds while they are under way. Calls
/// that are started in one turn of the loop go out in one write. All but `wake` belongs to the
/// loop.
class lane : public std::enable_shared_from_this<lane> {
public:
  explicit lane(std::shared_ptr<stock> shared);

  loop& home() const noexcept { return *home_; }
  backend::meter& meter() const noexcept { return *stock_->meter; }
  bool is_opening() const noexcept { return !opening_.empty(); }

  /// Queues `request`, in order.
  void start(call& request);

  /// Sends `request` on a reserved connection, which is null if it has been lost.
  void start_on(const connection_ptr& reserved, call& request);

  /// Ends a reservation. `last`, if not null, is sent first and not awaited.
  void release(connection& reserved, call* last);

  /// Closes a connection, and fails its calls.
  void lose(connection& held);

  /// For a call that has ended or is given up. `sent_on` is null unless a reply is still to come.
  void forget(call& request, connection* sent_on) noexcept;

  /// Has it look at its queue again, with a further connection unless that is null.
  void wake(connection_ptr given);

  /// Ends all that is under way. From then on, any thread may destroy it.
  void close(callback done);

private:
  bool admit(call& request, bool is_bounded);
  void schedule();
  void turn();
  void review_held();
  void place_calls();
  bool wants_new() const;
  connection* choose(const call& request, std::size_t depth) const;
  void send(connection& on, call& request);
  void open();
  void adopt(connection_ptr given);
  connection_ptr let_go(connection& held) noexcept;

  /// Runs the driver's code, and loses the connection if that throws.
  template <class Work>
  void guard(connection& held, Work work);

  std::shared_ptr<stock> stock_;
  std::shared_ptr<loop> home_ = loop::here().shared_from_this();
  condition changed_;
  task_group opening_;
  boost::intrusive::list<call, boost::intrusive::constant_time_size<false>> queue_;
  std::vector<connection_ptr> held_;
  /// Queued or sent.
  std::size_t calls_ = 0;
  bool scheduled_ = false;
  /// Whether it is in the stock's queue.
  bool waiting_ = false;
  callback on_closed_;
};

} // namespace troupe::backend
