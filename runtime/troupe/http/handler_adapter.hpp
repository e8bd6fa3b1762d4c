#pragma once

#include "troupe/core/result.hpp"
#include "troupe/core/signature.hpp"
#include "troupe/http/route.hpp"

namespace troupe::http::detail {

/// Puts what a handler returned into the reply.
template <class T>
void respond(response& reply, const T& value) {
  if constexpr (is_result<T>) {
    if (value)
      respond(reply, value.value());
    else
      reply.fail(value.error());
  } else if constexpr (std::is_same_v<T, error>) {
    reply.fail(value);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    reply.text(value);
  } else if constexpr (!std::is_same_v<T, std::monostate>) {
    reply.json(value);
  }
}

/// The value for one of a handler's parameters: the request, or its body as text or from JSON.
template <class Parameter>
decltype(auto) argument(request& from) {
  using wanted = std::remove_cvref_t<Parameter>;
  if constexpr (std::is_same_v<wanted, request>)
    return (from);
  else if constexpr (std::is_constructible_v<wanted, std::string_view> &&
                     !codec::described_struct<wanted>)
    return wanted{from.body()};
  else
    return from.json<wanted>();
}

// Each call is one expression with its arguments, so that a coroutine may take them by reference.
template <class F, class... Parameters>
handler adapt(F f, boost::mp11::mp_list<Parameters...> /*parameters*/) {
  using returned = std::invoke_result_t<F&, Parameters...>;
  handler made;
  if constexpr (is_task<returned>) {
    made.coroutine = [f = std::move(f)]([[maybe_unused]] request& req) mutable -> task<> {
      if constexpr (std::is_same_v<returned, task<>>)
        co_await f(argument<Parameters>(req)...);
      else
        respond(req.reply(), co_await f(argument<Parameters>(req)...));
    };
  } else {
    made.plain = [f = std::move(f)]([[maybe_unused]] request& req) mutable {
      if constexpr (std::is_void_v<returned>)
        f(argument<Parameters>(req)...);
      else
        respond(req.reply(), f(argument<Parameters>(req)...));
    };
  }
  return made;
}

template <class F>
handler adapt(F f) {
  if constexpr (troupe::detail::has_signature<F>) {
    return adapt(std::move(f), typename troupe::detail::signature_of<F>::arguments{});
  } else {
    static_assert(std::is_invocable_v<F&, request&>,
                  "an HTTP handler takes a troupe::http::request&, the body, both or nothing");
    return adapt(std::move(f), boost::mp11::mp_list<request&>{});
  }
}

} // namespace troupe::http::detail
