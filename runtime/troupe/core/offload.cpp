#include "troupe/core/offload.hpp"

#include "troupe/core/condition.hpp"
#include "troupe/core/loop.hpp"
#include "troupe/core/request_context.hpp"

namespace troupe {
namespace {

struct blocking_call {
  blocking_function work;
  std::shared_ptr<loop> home = loop::here().shared_from_this();
  request_context context = request_context::current();
  std::stop_source stop;
  /// Set by whichever comes first: the thread, to run the work, or the caller, to drop it.
  std::atomic<bool> claimed = false;
  std::exception_ptr failure;
  bool done = false;
  condition changed;
};

void run(std::shared_ptr<blocking_call> call) {
  if (call->claimed.exchange(true))
    return;
  try {
    const request_context::entered in_request{call->context};
    call->work(call->stop.get_token());
  } catch (...) {
    call->failure = std::current_exception();
  }
  const auto home = call->home;
  home->post([call = std::move(call)] {
    call->work = {};
    call->done = true;
    call->changed.notify();
  });
}

} // namespace

task<> run_blocking(blocking_function work, std::optional<std::string> thread_name) {
  const auto start = [&](callback job) {
    auto& host = loop::here().host();
    if (thread_name)
      host.start_thread(*thread_name, std::move(job));
    else if (!host.offload(std::move(job)))
      throw overloaded("overloaded: too much offloaded work is waiting");
  };
  co_await run_blocking_by(start, std::move(work));
}

task<bool> run_blocking_by(unique_function<void(callback)> start, blocking_function work,
                           time_point deadline) {
  if (co_await is_cancelled())
    co_await sleep_until(never);

  const auto call = std::make_shared<blocking_call>();
  call->work = std::move(work);
  start([shared = call]() mutable { run(std::move(shared)); });

  const auto done = [&] { return call->done; };
  try {
    if (!co_await call->changed.until(done, deadline)) {
      if (!call->claimed.exchange(true)) {
        call->work = {};
        co_return false;
      }
      co_await call->changed.until(done);
    }
  } catch (const cancelled&) {
    if (!call->claimed.exchange(true)) {
      call->work = {};
      throw;
    }
    call->stop.request_stop();
  }
  if (!call->done) {
    // Inside `a || b`, Asio would throw here instead of waiting.
    const bool throws = co_await boost::asio::this_coro::throw_if_cancelled();
    co_await boost::asio::this_coro::throw_if_cancelled(false);
    co_await call->changed.until(done, never, condition::on_cancel::keep_waiting);
    co_await boost::asio::this_coro::throw_if_cancelled(throws);
  }
  if (call->failure)
    std::rethrow_exception(call->failure);
  co_return true;
}

} // namespace troupe
