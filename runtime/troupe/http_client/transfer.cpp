#include "troupe/http_client/transfer.hpp"

#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"
#include "troupe/http/header_rules.hpp"

#include <fmt/format.h>

namespace troupe::http {
namespace {

constexpr std::size_t max_header_bytes = std::size_t{256} << 10;
constexpr std::string_view idempotent_methods[] = {"GET", "HEAD", "PUT", "DELETE", "OPTIONS"};

} // namespace

net::address server_of(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed{curl().url(), curl().url_cleanup};
  const auto failure = !url.contains('\0')
                           ? curl().url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0)
                           : CURLUE_MALFORMED_INPUT;
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl().url_get(parsed.get(), which, &text, CURLU_DEFAULT_PORT);
    const std::unique_ptr<char, void (*)(void*)> owner{text, curl().free};
    return std::string{text != nullptr ? text : ""};
  };
  if (const auto scheme = ascii_lower(url.substr(0, url.find("://")));
      scheme != "http" && scheme != "https")
    throw std::invalid_argument{"the URL must begin with http:// or https://"};
  if (failure != CURLUE_OK)
    throw std::invalid_argument{
        fmt::format("the URL is malformed: {}", curl().url_strerror(failure))};
  auto host = part(CURLUPART_HOST);
  if (host.starts_with('['))
    host = host.substr(1, host.size() - 2);
  return {ascii_lower(host), parse_number<std::uint16_t>(part(CURLUPART_PORT)).value_or(0)};
}

transfer::transfer(transfer_pool& pool, const client_request& request)
    : pool_(pool), request_(request), server_(server_of(request.url)),
      header_lines_(nullptr, curl().slist_free_all), easy_(pool.borrow()) {
  set_request();
  set_transport();
  set_callbacks();
}

transfer::~transfer() = default;

void transfer::set_request() {
  const auto& method = request_.method;
  if (!is_token(method))
    throw std::invalid_argument{quote(method) + " is not an HTTP method"};
  const auto add_line = [this](const std::string& line) {
    header_lines_.reset(curl().slist_append(header_lines_.release(), line.c_str()));
  };
  bool typed = false;
  for (const auto& [name, value] : request_.headers) {
    check_request_header(name, value);
    typed |= iequals(name, "Content-Type");
    add_line(trim(value).empty() ? name + ";" : fmt::format("{}: {}", name, value));
  }
  // A line with no value keeps libcurl from adding its own.
  add_line("Expect:");
  if (!typed)
    add_line("Content-Type:");
  set(CURLOPT_HTTPHEADER, header_lines_.get());
  set(CURLOPT_URL, request_.url.c_str());
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_USERAGENT, "troupe");
  set(CURLOPT_ACCEPT_ENCODING, "");
  if (!request_.body.empty() || method == "POST" || method == "PUT" || method == "PATCH") {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    set(CURLOPT_POSTFIELDS, request_.body.data());
  }
  set(CURLOPT_CUSTOMREQUEST, method.c_str());
  if (method == "HEAD")
    set(CURLOPT_NOBODY, 1L);
}

void transfer::set_transport() {
  set(CURLOPT_ERRORBUFFER, cause_.data());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  // Otherwise a call that is cancelled would block the loop until its name is resolved.
  set(CURLOPT_QUICK_EXIT, 1L);
  if (server_.is_loopback() || !pool_.options().use_proxy)
    set(CURLOPT_PROXY, "");
  if (const auto& options = pool_.options(); !options.certificate.empty()) {
    set(CURLOPT_SSLCERT, options.certificate.c_str());
    set(CURLOPT_SSLKEY, (options.key.empty() ? options.certificate : options.key).c_str());
  }
  // The system's certificates are in a folder and in one large file, and the file would be parsed,
  // on the loop, for every connection.
  static const bool has_folder = curl().version_info(CURLVERSION_NOW)->capath != nullptr;
  if (const auto& file = pool_.options().ca_file; !file.empty()) {
    set(CURLOPT_CAINFO, file.c_str());
    set(CURLOPT_CAPATH, nullptr);
  } else if (has_folder) {
    set(CURLOPT_CAINFO, nullptr);
  }
}

template <class Work>
bool transfer::contain(Work work) noexcept {
  try {
    work();
  } catch (...) {
    failure_ = std::current_exception();
  }
  return !failure_;
}

void transfer::set_callbacks() {
  const curl_write_callback header = [](char* bytes, std::size_t, std::size_t size, void* data) {
    auto& self = *static_cast<transfer*>(data);
    return self.contain([&] { self.on_header({bytes, size}); }) ? size : 0;
  };
  const curl_write_callback body = [](char* bytes, std::size_t, std::size_t size, void* data) {
    auto& self = *static_cast<transfer*>(data);
    return self.contain([&] { self.on_body({bytes, size}); }) ? size : 0;
  };
  const curl_prereq_callback sending = [](void* data, char*, char*, int, int) {
    auto& self = *static_cast<transfer*>(data);
    return self.contain([&] { self.on_sending(); }) ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
  };
  set(CURLOPT_HEADERFUNCTION, header);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_WRITEFUNCTION, body);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_PREREQFUNCTION, sending);
  set(CURLOPT_PREREQDATA, this);
}

void transfer::on_header(std::string_view line) {
  header_bytes_ += line.size();
  if (header_bytes_ > max_header_bytes)
    throw unavailable(50200, fmt::format("the headers from {} are larger than {}", server_.text(),
                                         format_byte_size({max_header_bytes})));
  if (line.starts_with("HTTP/")) {
    long status = 0;
    (curl().easy_getinfo)(easy_.get(), CURLINFO_RESPONSE_CODE, &status);
    response_.status = static_cast<int>(status);
    response_.headers.clear(); // Any before were those of a 1xx.
  } else if (const auto colon = line.find(':'); colon != std::string_view::npos) {
    response_.headers.emplace_back(line.substr(0, colon), trim(line.substr(colon + 1)));
  }
}

void transfer::on_body(std::string_view piece) {
  if (request_.on_piece && response_.ok())
    request_.on_piece(piece);
  else if (piece.size() <= request_.max_body.bytes - response_.body.size())
    response_.body += piece;
  else
    throw unavailable(50200, fmt::format("the reply from {} is larger than {}", server_.text(),
                                         format_byte_size(request_.max_body)));
}

/// libcurl sends a request again if a connection that it has reused is closed without a reply.
void transfer::on_sending() {
  if (std::exchange(sent_, true) && !std::ranges::contains(idempotent_methods, request_.method))
    throw unavailable(fmt::format(
        "{} closed the connection without a reply, and may have run the request", server_.text()));
}

task<client_response> transfer::run(time_point deadline) {
  const auto began = pool_.home().now();
  const auto outcome = co_await pool_.perform(easy_.get(), deadline);
  if (failure_)
    std::rethrow_exception(failure_);
  if (outcome != CURLE_OK)
    throw explain(outcome, deadline - began);
  co_return std::move(response_);
}

error transfer::explain(std::optional<CURLcode> outcome, duration waited) const {
  if (!outcome)
    return timed_out(fmt::format("{} did not answer within {}", server_.text(),
                                 format_duration(std::chrono::ceil<std::chrono::milliseconds>(
                                     std::max(waited, duration{})))));
  const std::string_view cause = cause_[0] != '\0' ? cause_.data() : curl().easy_strerror(*outcome);
  // Trying again would not make a certificate right.
  const bool is_trust =
      outcome == CURLE_PEER_FAILED_VERIFICATION || outcome == CURLE_SSL_CACERT_BADFILE;
  if (sent_ || is_trust)
    return unavailable(fmt::format("the call to {} failed: {}", server_.text(), cause));
  return unreachable(fmt::format("cannot reach {}: {}", server_.text(), cause));
}

} // namespace troupe::http
