#pragma once

#include "troupe/caf/ask.hpp"
#include "troupe/caf/errors.hpp"
#include "troupe/codec/traits.hpp"
#include "troupe/core/result.hpp"
#include "troupe/core/signature.hpp"
#include "troupe/core/task.hpp"

#include <caf/behavior.hpp>
#include <caf/make_message.hpp>
#include <caf/message_handler.hpp>

namespace troupe {

class pinned_actor;
class task_group;

/// A unit's handlers for CAF messages. Messages wait until the unit is ready, and across a restart.
class mailbox {
public:
  mailbox(pinned_actor& owner, task_group& running, std::size_t limit) noexcept
      : owner_(owner), running_(running), limit_(limit) {}

  /// Handles the messages that match the parameters of `handler`, as in a CAF behavior; the first
  /// match wins. It may be a coroutine, and what it returns is the reply. An `error` that it throws
  /// or returns in a `result` is an error reply.
  template <class F>
  mailbox& on(F handler) {
    static_assert(detail::has_signature<F>, "a message handler's parameters must have fixed types");
    handlers_ =
        handlers_.or_else(adapt(std::move(handler), typename detail::signature_of<F>::arguments{}));
    return *this;
  }

  // -- for the runtime --------------------------------------------------------------------------

  caf::behavior behavior() const { return handlers_; }
  bool empty() const noexcept { return !handlers_; }

private:
  /// Whether it is none of the types to which CAF gives a meaning, such as a promise.
  template <class T>
  static constexpr bool is_plain_value =
      std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || codec::described_struct<T>;

  template <class T>
  static caf::message to_reply(T value) {
    if constexpr (is_result<T>)
      return value ? to_reply(std::move(value).value()) : caf::make_message(to_caf(value.error()));
    else if constexpr (std::is_same_v<T, std::monostate>)
      return {};
    else
      return caf::make_message(std::move(value));
  }

  template <class F, class... Args>
  caf::message_handler adapt(F f, boost::mp11::mp_list<Args...> /*parameters*/) {
    using returned = std::invoke_result_t<F&, Args...>;
    const auto kept = std::make_shared<F>(std::move(f));
    if constexpr (is_task<returned>) {
      return [this, kept](std::decay_t<Args>&... args) {
        reply_later([kept, ... args = std::move(args)]() mutable -> task<caf::message> {
          if constexpr (std::is_same_v<returned, task<>>) {
            co_await (*kept)(std::forward<Args>(args)...);
            co_return caf::message{};
          } else {
            co_return to_reply(co_await (*kept)(std::forward<Args>(args)...));
          }
        });
      };
    } else if constexpr (is_result<returned>) {
      return
          [this, kept](Args... args) { reply_now(to_reply((*kept)(std::forward<Args>(args)...))); };
    } else if constexpr (is_plain_value<returned>) {
      return [this, kept](Args... args) {
        reply_now(make_element((*kept)(std::forward<Args>(args)...)));
      };
    } else {
      return [kept](Args... args) -> returned { return (*kept)(std::forward<Args>(args)...); };
    }
  }

  void reply_now(caf::message reply);
  void reply_now(caf::mailbox_element_ptr reply);
  void reply_later(unique_function<task<caf::message>()> handler);

  pinned_actor& owner_;
  task_group& running_;
  std::size_t limit_;
  caf::message_handler handlers_;
};

} // namespace troupe
