#pragma once

#include <boost/mp11/list.hpp>

#include <functional>

namespace troupe::detail {

template <class Function>
struct signature_parts;

template <class Result, class... Args>
struct signature_parts<std::function<Result(Args...)>> {
  using result = Result;
  using arguments = boost::mp11::mp_list<Args...>;
};

/// A callable whose parameters have fixed types: not `auto`, and not overloaded.
template <class F>
concept has_signature = requires(F& f) { std::function{f}; };

template <has_signature F>
using signature_of = signature_parts<decltype(std::function{std::declval<F&>()})>;

} // namespace troupe::detail
