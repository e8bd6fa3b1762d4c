#pragma once

#include "troupe/core/result.hpp"
#include "troupe/core/signature.hpp"
#include "troupe/core/task.hpp"

namespace troupe {

/// A user's handler, with its arguments and its result adapted. One of the two is set.
template <class Request>
struct request_handler {
  unique_function<void(Request&)> plain;
  unique_function<task<>(Request&)> coroutine;
};

namespace detail {

/// Makes a `request_handler` of a function that takes the request, its body, both or nothing.
/// `Protocol` has the type `request`, and `body<T>(request)`, `reply(request, value)` and
/// `fail(request, error)`.
template <class Protocol>
class handler_adapter {
public:
  using request = typename Protocol::request;

  template <class F>
  static constexpr bool takes() {
    if constexpr (has_signature<F>)
      return are_parameters(typename signature_of<F>::arguments{});
    else
      return false;
  }

  template <class F>
  static request_handler<request> adapt(F f) {
    return adapt(std::move(f), typename signature_of<F>::arguments{});
  }

  // Each call is one expression with its arguments, so that a coroutine may take them by reference.
  template <class F, class... Parameters>
  static request_handler<request> adapt(F f, boost::mp11::mp_list<Parameters...> /*parameters*/) {
    using returned = std::invoke_result_t<F&, Parameters...>;
    request_handler<request> made;
    if constexpr (is_task<returned>) {
      made.coroutine = [f = std::move(f)]([[maybe_unused]] request& req) mutable -> task<> {
        if constexpr (std::is_same_v<returned, task<>>)
          co_await f(argument<Parameters>(req)...);
        else
          respond(req, co_await f(argument<Parameters>(req)...));
      };
    } else {
      made.plain = [f = std::move(f)]([[maybe_unused]] request& req) mutable {
        if constexpr (std::is_void_v<returned>)
          f(argument<Parameters>(req)...);
        else
          respond(req, f(argument<Parameters>(req)...));
      };
    }
    return made;
  }

private:
  template <class Parameter>
  static constexpr bool is_request = std::is_same_v<std::remove_cvref_t<Parameter>, request>;

  template <class... Parameters>
  static constexpr bool are_parameters(boost::mp11::mp_list<Parameters...> /*parameters*/) {
    return ((is_request<Parameters> ? 0 : 1) + ... + 0) <= 1 &&
           ((is_request<Parameters>
                 ? std::is_lvalue_reference_v<Parameters>
                 : std::is_convertible_v<std::remove_cvref_t<Parameters>, Parameters>) &&
            ...);
  }

  template <class Parameter>
  static decltype(auto) argument(request& from) {
    if constexpr (is_request<Parameter>)
      return (from);
    else
      return Protocol::template body<std::remove_cvref_t<Parameter>>(from);
  }

  template <class T>
  static void respond(request& to, const T& value) {
    if constexpr (is_result<T>) {
      if (value)
        respond(to, value.value());
      else
        Protocol::fail(to, value.error());
    } else if constexpr (std::is_same_v<T, error>) {
      Protocol::fail(to, value);
    } else if constexpr (!std::is_same_v<T, std::monostate>) {
      Protocol::reply(to, value);
    }
  }
};

} // namespace detail
} // namespace troupe
