#include "troupe/http_client/client.hpp"

#include "troupe/core/request_context.hpp"
#include "troupe/core/text.hpp"
#include "troupe/http/error_body.hpp"
#include "troupe/http_client/transfer.hpp"
#include "troupe/observe/span.hpp"

#include <fmt/format.h>

namespace troupe::http {
namespace {

std::optional<std::string_view> find_header(const header_list& headers,
                                            std::string_view name) noexcept {
  for (const auto& [candidate, value] : headers)
    if (iequals(candidate, name))
      return value;
  return std::nullopt;
}

void pass_on(header_list& headers, std::string_view request_id, const trace_context& trace) {
  if (!request_id.empty() && !find_header(headers, "X-Request-Id"))
    headers.emplace_back("X-Request-Id", request_id);
  if (!find_header(headers, "traceparent"))
    trace.pass_on([&](auto name, const auto& value) { headers.emplace_back(name, value); });
}

task<client_response> call(std::shared_ptr<transfer_pool> pool, client_request request) {
  const auto& context = request_context::current();
  const auto deadline = std::min(after(pool->home().now(), request.timeout), context.deadline);
  span traced{context.trace, request.method, span_kind::client};
  pass_on(request.headers, context.id.text(), traced.context());
  try {
    transfer exchange{*pool, request};
    traced.set("http.request.method", request.method)
        .set("server.address", exchange.server().host)
        .set("server.port", exchange.server().port);
    auto response = co_await exchange.run(deadline);
    traced.set("http.response.status_code", response.status);
    if (response.status >= 400)
      traced.fail("");
    co_return response;
  } catch (...) {
    traced.fail(to_error(std::current_exception()).message());
    throw;
  }
}

} // namespace

std::optional<std::string_view> client_response::header(std::string_view name) const noexcept {
  return find_header(headers, name);
}

const client_response& client_response::checked() const {
  if (ok())
    return *this;
  std::optional<error_body> sent;
  try {
    sent = troupe::json::decode<error_body>(body);
  } catch (const error&) { // NOLINT(bugprone-empty-catch): it is not from a Troupe service
  }
  if (sent && *sent->code / 100 == status)
    throw error{*sent->code, *sent->message};
  throw error{status >= 400 ? status * 100 : 50200,
              fmt::format("the server answered with status {}", status)};
}

void client_response::decode(const troupe::json::decoder& read) const {
  checked();
  try {
    troupe::json::read(body, read);
  } catch (const error& failure) {
    throw unavailable(50200, "the server's reply is not as expected: " + failure.message());
  }
}

std::string escape(std::string_view text) {
  return percent_encode(text);
}

task<client_response> client::send(client_request request) {
  if (!pool_)
    pool_ = std::make_shared<transfer_pool>(loop::here(), options_);
  if (&pool_->home() != loop::current())
    throw std::logic_error{"an HTTP client belongs to the loop that first used it"};
  return call(pool_, std::move(request));
}

} // namespace troupe::http
