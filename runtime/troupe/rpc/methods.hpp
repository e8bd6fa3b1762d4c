#pragma once

#include "troupe/core/handler.hpp"
#include "troupe/rpc/frame.hpp"

#include <map>

namespace troupe::rpc {

enum class repeat : std::uint8_t { never, safely };

/// Declares that running a method twice does no harm, so that a call which may have run is tried
/// again elsewhere.
inline constexpr repeat idempotent = repeat::safely;

/// A method's name and types, for a header that callers and the service share.
template <class Argument, class Reply>
struct method {
  std::string_view name;
  repeat retry = repeat::never;
};

/// One call, as its handler sees it. It lasts until the handler has ended.
class request {
public:
  std::optional<std::string_view> metadata(std::string_view name) const noexcept {
    return sent.find(name);
  }

  frame sent;
  payload reply;
  /// Set if the handler has returned an error.
  std::optional<error> failure;
};

namespace detail {

struct protocol {
  using request = rpc::request;

  template <class T>
  static auto body(request& from) {
    return read<std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>>(
        from.sent.format, from.sent.body);
  }

  template <class T>
  static void reply(request& to, const T& value) {
    write(to.reply, value);
  }

  static void fail(request& to, const error& failure) { to.failure = failure; }
};

/// What a handler that returns `T` answers with.
template <class T>
struct reply_of : std::type_identity<std::conditional_t<std::is_void_v<T>, nothing, T>> {};
template <class T>
struct reply_of<task<T>> : reply_of<T> {};
template <class T>
struct reply_of<result<T>> : reply_of<T> {};

} // namespace detail

/// A service's methods. A handler is plain or a coroutine. It takes the argument, an
/// `rpc::request&`, both or nothing, and returns the reply, a `result` of it or nothing.
class methods {
public:
  using handler = request_handler<request>;

  template <class F>
  methods& add(std::string name, F f) {
    using adapter = troupe::detail::handler_adapter<detail::protocol>;
    if constexpr (adapter::takes<F>())
      return insert(std::move(name), adapter::adapt(std::move(f)));
    else
      static_assert(false, "an RPC handler takes one argument of a named type (by value or const "
                           "reference), a troupe::rpc::request&, both or nothing");
  }

  template <class Argument, class Reply, class F>
  methods& add(const method<Argument, Reply>& declared, F f) {
    using signature = troupe::detail::signature_of<F>;
    using taken = boost::mp11::mp_remove<
        boost::mp11::mp_transform<std::remove_cvref_t, typename signature::arguments>, request>;
    static_assert(
        (boost::mp11::mp_empty<taken>::value ||
         std::is_same_v<taken, boost::mp11::mp_list<Argument>>) &&
            std::is_same_v<typename detail::reply_of<typename signature::result>::type, Reply>,
        "the handler must take and return the types that its rpc::method declares");
    return add(std::string{declared.name}, std::move(f));
  }

  bool empty() const noexcept { return handlers_.empty(); }

  /// Null if there is none.
  const handler* find(std::string_view name) const noexcept;

private:
  methods& insert(std::string name, handler added);

  std::map<std::string, handler, std::less<>> handlers_;
};

} // namespace troupe::rpc
