#pragma once

#include "troupe/http/handler_adapter.hpp"

#include <memory>

namespace troupe {
class scope;
}

namespace troupe::http {

class route_tree;
class router;

/// The rest of the chain, for middleware that wraps it. Once `co_await next()` returns, the reply
/// holds the handler's answer or its error.
class next {
public:
  task<> operator()() const;

private:
  friend router;
  next(const router& owner, const route* matched, request& req, std::size_t position) noexcept
      : owner_(&owner), matched_(matched), request_(&req), position_(position) {}

  const router* owner_;
  const route* matched_;
  request* request_;
  std::size_t position_;
};

/// A service's routes and middleware.
///
/// A pattern is a path whose segments are text, `{name}` or, at the end, `{name...}`. A handler is
/// a function or a coroutine. It takes a `request&`, the body (as text, or from JSON), both or
/// nothing. It returns text, anything that can be JSON, a `result` of either, or nothing.
class router {
public:
  /// Failures are reported to `owner`, on whose loop the router is used.
  explicit router(std::shared_ptr<scope> owner);
  ~router();

  /// Throws if the pattern is malformed or taken.
  template <class F>
  router& on(std::string_view method, std::string_view pattern, F f) {
    return add(method, pattern, detail::adapt(std::move(f)));
  }

  // clang-format off
  template <class F> router& get(std::string_view pattern, F f) { return on("GET", pattern, std::move(f)); }
  template <class F> router& post(std::string_view pattern, F f) { return on("POST", pattern, std::move(f)); }
  template <class F> router& put(std::string_view pattern, F f) { return on("PUT", pattern, std::move(f)); }
  template <class F> router& patch(std::string_view pattern, F f) { return on("PATCH", pattern, std::move(f)); }
  template <class F> router& del(std::string_view pattern, F f) { return on("DELETE", pattern, std::move(f)); }
  // clang-format on

  /// Adds middleware for `prefix` and the paths below it, routed or not. Middleware runs in the
  /// order added. A `void(request&)` runs before the handler, and ends the request by throwing or
  /// by answering it. A `task<>(request&, next)` wraps the rest.
  template <class F>
  router& use(std::string_view prefix, F f) {
    if constexpr (std::is_invocable_r_v<task<>, F&, request&, next>) {
      return add({std::string{prefix}, {}, std::move(f)});
    } else if constexpr (requires(request& req) {
                           { f(req) } -> std::same_as<void>;
                         }) {
      return add({std::string{prefix}, std::move(f), {}});
    } else {
      static_assert(false, "middleware is void(request&) or task<>(request&, next)");
    }
  }

  template <class F>
  router& use(F f) {
    return use("/", std::move(f));
  }

  // -- for servers ------------------------------------------------------------------------------

  bool empty() const noexcept { return empty_; }

  /// The route for `req`, which gets its parameters; null if there is none.
  const route* match(request& req) const;

  /// Whether `req` needs `run_task` rather than `run`.
  bool may_suspend(const route* matched, const request& req) const noexcept;

  /// Fill in the reply, whatever is thrown. Only a cancellation gets out.
  void run(const route* matched, request& req) const;
  task<> run_task(const route* matched, request& req, std::size_t from = 0) const;

private:
  struct middleware {
    std::string prefix;
    unique_function<void(request&)> before;
    unique_function<task<>(request&, next)> around;

    bool covers(std::string_view path) const noexcept;
  };

  router& add(std::string_view method, std::string_view pattern, handler adapted);
  router& add(middleware added);
  const middleware* run_plain(const route* matched, request& req, std::size_t from) const;
  void refuse(request& req) const;
  void fail(const route* matched, request& req, const std::exception_ptr& failure) const;

  std::shared_ptr<scope> scope_;
  std::unique_ptr<route_tree> routes_;
  std::vector<middleware> middleware_;
  bool empty_ = true;
};

} // namespace troupe::http
