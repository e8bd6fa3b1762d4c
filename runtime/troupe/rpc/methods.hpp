#pragma once

#include "troupe/core/result.hpp"
#include "troupe/core/signature.hpp"
#include "troupe/core/task.hpp"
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

template <class T>
void respond(request& to, const T& value) {
  if constexpr (is_result<T>) {
    if (value)
      respond(to, value.value());
    else
      to.failure = value.error();
  } else if constexpr (std::is_same_v<T, error>) {
    to.failure = value;
  } else if constexpr (!std::is_same_v<T, nothing>) {
    write(to.reply, value);
  }
}

template <class Parameter>
decltype(auto) argument(request& from) {
  using wanted = std::remove_cvref_t<Parameter>;
  if constexpr (std::is_same_v<wanted, request>)
    return (from);
  else
    return read<std::conditional_t<std::is_same_v<wanted, std::string_view>, std::string, wanted>>(
        from.sent.format, from.sent.body);
}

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
  /// One of the functions is set.
  struct handler {
    unique_function<void(request&)> plain;
    unique_function<task<>(request&)> coroutine;
  };

  template <class F>
  methods& add(std::string name, F f) {
    static_assert(troupe::detail::has_signature<F>,
                  "an RPC handler names the types of its parameters");
    return insert(std::move(name),
                  adapt(std::move(f), typename troupe::detail::signature_of<F>::arguments{}));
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
  // Each call is one expression with its arguments, so that a coroutine may take them by reference.
  template <class F, class... Parameters>
  static handler adapt(F f, boost::mp11::mp_list<Parameters...> /*parameters*/) {
    using returned = std::invoke_result_t<F&, Parameters...>;
    handler made;
    if constexpr (is_task<returned>) {
      made.coroutine = [f = std::move(f)]([[maybe_unused]] request& call) mutable -> task<> {
        if constexpr (std::is_same_v<returned, task<>>)
          co_await f(detail::argument<Parameters>(call)...);
        else
          detail::respond(call, co_await f(detail::argument<Parameters>(call)...));
      };
    } else {
      made.plain = [f = std::move(f)]([[maybe_unused]] request& call) mutable {
        if constexpr (std::is_void_v<returned>)
          f(detail::argument<Parameters>(call)...);
        else
          detail::respond(call, f(detail::argument<Parameters>(call)...));
      };
    }
    return made;
  }

  methods& insert(std::string name, handler added);

  std::map<std::string, handler, std::less<>> handlers_;
};

} // namespace troupe::rpc
