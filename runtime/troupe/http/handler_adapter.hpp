#pragma once

#include "troupe/http/route.hpp"

namespace troupe::http::detail {

/// Bodies and replies are text, or else JSON.
struct protocol {
  using request = http::request;

  template <class T>
  static T body(request& from) {
    if constexpr (std::is_constructible_v<T, std::string_view> && !codec::described_struct<T>)
      return T{from.body()};
    else
      return from.json<T>();
  }

  template <class T>
  static void reply(request& to, const T& value) {
    if constexpr (std::is_convertible_v<const T&, std::string_view>)
      to.reply().text(value);
    else
      to.reply().json(value);
  }

  static void fail(request& to, const error& failure) { to.reply().fail(failure); }
};

template <class F>
handler adapt(F f) {
  using adapter = troupe::detail::handler_adapter<protocol>;
  if constexpr (adapter::takes<F>())
    return adapter::adapt(std::move(f));
  else if constexpr (!troupe::detail::has_signature<F> && std::is_invocable_v<F&, request&>)
    return adapter::adapt(std::move(f), boost::mp11::mp_list<request&>{});
  else
    static_assert(false,
                  "an HTTP handler takes a troupe::http::request&, the body (by value or const "
                  "reference), both or nothing; req.param(name) gives a part of the path");
}

} // namespace troupe::http::detail
