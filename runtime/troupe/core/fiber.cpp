#include "troupe/core/fiber.hpp"

#include "troupe/core/task_group.hpp"

#include <boost/asio/io_context.hpp>

namespace troupe {

namespace asio = boost::asio;
namespace execution = asio::execution;

/// Small enough for `any_io_executor` to hold without allocating.
class fiber::executor_type {
public:
  executor_type(fiber_ptr target, bool may_block) noexcept
      : fiber_(std::move(target)), may_block_(may_block) {}
  // Asio wants copying to be noexcept, which `intrusive_ptr` does not declare.
  executor_type(const executor_type&) noexcept = default;
  executor_type(executor_type&&) noexcept = default;

  asio::execution_context& query(execution::context_t /*property*/) const noexcept {
    return fiber_->scope_->home().io();
  }

  execution::blocking_t query(execution::blocking_t /*property*/) const noexcept {
    return may_block_ ? execution::blocking_t{execution::blocking.possibly}
                      : execution::blocking_t{execution::blocking.never};
  }

  executor_type require(execution::blocking_t::never_t /*property*/) const noexcept {
    return {fiber_, false};
  }

  executor_type require(execution::blocking_t::possibly_t /*property*/) const noexcept {
    return {fiber_, true};
  }

  template <class F>
  void execute(F work) const {
    if (may_block_ && loop::current() == &fiber_->scope_->home())
      fiber_->run(work);
    else
      post(fiber_, std::move(work));
  }

  const fiber_ptr& target() const noexcept { return fiber_; }

  friend bool operator==(const executor_type&, const executor_type&) noexcept = default;

private:
  fiber_ptr fiber_;
  bool may_block_;
};

/// Lets every cancellation through; its lifetime tells the fiber whether the state was reset.
class fiber::cancellation_filter {
public:
  explicit cancellation_filter(int& live) noexcept : live_(live) { ++live_; }
  cancellation_filter(const cancellation_filter& other) noexcept
      : cancellation_filter(other.live_) {}
  cancellation_filter& operator=(const cancellation_filter&) = delete;
  ~cancellation_filter() { --live_; }

  asio::cancellation_type operator()(asio::cancellation_type type) const noexcept { return type; }

private:
  int& live_;
};

fiber::fiber(std::shared_ptr<scope> owner, const char* what, const request_context& context)
    : scope_(std::move(owner)), what_(what), context_(context) {}

void fiber::start(task_function body, completion done) {
  // `co_spawn` would do, but for four more frames, a trip through the queue, and a cancellation
  // that is a `std::exception`. This is the one use of Asio's internals.
  using entry_point = asio::awaitable<asio::detail::awaitable_thread_entry_point>;
  const auto enter = [](fiber& self, task_function body, completion done) -> entry_point {
    co_await asio::this_coro::throw_if_cancelled(false);
    std::exception_ptr failure;
    try {
      co_await body();
    } catch (...) {
      failure = std::current_exception();
    }
    body = {};
    self.running_ = false;
    if (self.group_ != nullptr)
      self.group_->remove(self);
    done(failure);
  };
  auto launch = [&] {
    const asio::cancellation_state state{signal_.slot(), cancellation_filter{live_filters_}};
    asio::detail::awaitable_thread<asio::any_io_executor>{
        enter(*this, std::move(body), std::move(done)), executor(), signal_.slot(), state}
        .launch();
  };
  running_ = true;
  run(launch);
}

void fiber::cancel() {
  if (!std::exchange(cancel_requested_, true) && running_)
    signal_.emit(asio::cancellation_type::terminal);
}

void fiber::abandon() {
  abandoned_ = true;
  scope_->note_abandoned();
}

fiber_ptr fiber::of(const asio::any_io_executor& executor) {
  if (auto found = find(executor))
    return found;
  throw std::logic_error{"this call belongs in a hook, a handler, a job or a Block"};
}

fiber_ptr fiber::find(const asio::any_io_executor& executor) noexcept {
  return executor.target_type() == typeid(executor_type)
             ? executor.target<executor_type>()->target()
             : nullptr;
}

asio::any_io_executor fiber::executor() {
  return executor_type{this, true};
}

} // namespace troupe
