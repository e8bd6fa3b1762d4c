#include "troupe/http/router.hpp"

#include "troupe/core/scope.hpp"
#include "troupe/core/wording.hpp"
#include "troupe/http/connection.hpp"
#include "troupe/http/route_tree.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace troupe::http {

task<> next::operator()() const {
  return owner_->run_task(matched_, *request_, position_);
}

bool router::middleware::covers(std::string_view path) const noexcept {
  return path.starts_with(prefix) && (path.size() == prefix.size() || path[prefix.size()] == '/');
}

router::router(std::shared_ptr<scope> owner)
    : scope_(std::move(owner)), routes_(std::make_unique<route_tree>()) {}

router::~router() = default;

router& router::add(std::string_view method, std::string_view pattern, handler adapted) {
  if (pattern == "/healthz" || pattern == "/readyz")
    throw std::invalid_argument{
        fmt::format("{} is built in; use the ready hook to affect /readyz", pattern)};
  const auto* label = scope_->home().intern(fmt::format("{} {}", method, pattern));
  routes_->add(pattern, {std::string{method}, label, {}, std::move(adapted)});
  empty_ = false;
  return *this;
}

router& router::add(middleware added) {
  if (!added.prefix.starts_with('/') || added.prefix.find_first_of("{}*") != std::string::npos)
    throw std::invalid_argument{
        fmt::format("the middleware prefix {} must be a plain path", quote(added.prefix))};
  if (added.prefix.ends_with('/'))
    added.prefix.pop_back();
  middleware_.push_back(std::move(added));
  return *this;
}

const route* router::match(request& req) const {
  const auto* matched = routes_->find(req.method(), req.segments_, req.param_values_);
  if (matched != nullptr)
    req.param_names_ = matched->param_names;
  return matched;
}

bool router::may_suspend(const route* matched, const request& req) const noexcept {
  return (matched != nullptr && matched->handler.coroutine) ||
         std::ranges::any_of(
             middleware_, [&](const auto& each) { return each.around && each.covers(req.path()); });
}

void router::run(const route* matched, request& req) const {
  const loop::busy_with busy{scope_->home(), {scope_->owner(), label_of(matched)}};
  const request_context::entered in_request{req.context_};
  try {
    run_plain(matched, req, 0);
  } catch (...) {
    fail(matched, req, std::current_exception());
  }
}

task<> router::run_task(const route* matched, request& req, std::size_t from) const {
  try {
    if (req.reply().answered())
      req.reply().clear_answer(); // Wrapping middleware is trying again.
    if (const auto* wrapper = run_plain(matched, req, from)) {
      const auto position = static_cast<std::size_t>(wrapper - middleware_.data());
      co_await wrapper->around(req, next{*this, matched, req, position + 1});
    } else if (matched != nullptr && matched->handler.coroutine && !req.reply().answered()) {
      co_await matched->handler.coroutine(req);
    }
  } catch (...) {
    if (req.connection_->is_cancelled() && is_cancellation(std::current_exception()))
      throw;
    fail(matched, req, std::current_exception());
  }
}

/// Runs the chain as far as it is plain. Returns the wrapping middleware that comes next, if any.
const router::middleware* router::run_plain(const route* matched, request& req,
                                            std::size_t from) const {
  for (const auto& each : std::span{middleware_}.subspan(from)) {
    if (!each.covers(req.path()))
      continue;
    if (each.around)
      return &each;
    each.before(req);
    if (req.reply().answered())
      return nullptr;
  }
  if (matched == nullptr)
    refuse(req);
  else if (matched->handler.plain)
    matched->handler.plain(req);
  return nullptr;
}

void router::refuse(request& req) const {
  if (const auto allowed = routes_->allowed_methods(req.segments_); !allowed.empty())
    req.reply().header("Allow", allowed).fail({40500, "this path takes only " + allowed});
  else
    req.reply().fail(not_found("no route matches this path"));
}

void router::fail(const route* matched, request& req, const std::exception_ptr& failure) const {
  const auto shown = to_public_error(failure);
  if (shown.status() >= 500)
    scope_->report(label_of(matched), failure);
  req.reply().fail(shown);
  req.connection_->break_stream();
}

} // namespace troupe::http
