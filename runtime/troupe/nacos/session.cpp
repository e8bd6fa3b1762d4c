#include "troupe/nacos/session.hpp"

#include "troupe/config/config.hpp"
#include "troupe/core/loop.hpp"
#include "troupe/http_client/client.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>

namespace troupe {
namespace {

using namespace std::chrono_literals;
using http::escape;

constexpr auto long_poll = 30'000ms;
constexpr int no_such_config = 20004;

struct login_reply {
  required<std::string> accessToken;
  std::uint32_t tokenTtl = 18'000;
};
BOOST_DESCRIBE_STRUCT(login_reply, (), (accessToken, tokenTtl))

struct v3_status {
  required<int> code;
};
BOOST_DESCRIBE_STRUCT(v3_status, (), (code))

struct v3_config {
  required<std::string> content;
};
BOOST_DESCRIBE_STRUCT(v3_config, (), (content))

struct v3_reply {
  v3_config data;
};
BOOST_DESCRIBE_STRUCT(v3_reply, (), (data))

std::string md5_of(std::string_view content) {
  std::array<unsigned char, 16> digest{};
  EVP_Digest(content.data(), content.size(), digest.data(), nullptr, EVP_md5(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

class nacos_session final : public remote_config::session {
public:
  nacos_session(nacos::options options, std::string namespace_id)
      : options_(std::move(options)), namespace_(std::move(namespace_id)),
        client_({.ca_file = options_.ca_file}) {}

  task<std::string> fetch() override { return is_v1() ? fetch_v1() : fetch_v3(); }

  task<> await_change() override {
    if (!is_v1())
      co_return co_await sleep(options_.poll);
    const auto record = fmt::format("{}\2{}\2{}{}\1", *options_.data_id, options_.group, md5_,
                                    namespace_.empty() ? "" : "\2" + namespace_);
    auto request = form("/v1/cs/configs/listener",
                        "Listening-Configs=" + escape(record) + parameter("tenant"));
    request.headers.emplace_back("Long-Pulling-Timeout", std::to_string(long_poll.count()));
    request.timeout = long_poll + 10s;
    // Whatever answers at once, again and again, must not make this spin.
    co_await sleep_until(std::exchange(next_poll_, std::max(next_poll_, now()) + 100ms));
    expect_ok(co_await call(request));
  }

private:
  static time_point now() { return loop::here().now(); }
  bool is_v1() const noexcept { return options_.api == nacos::api_version::v1; }

  std::string parameter(std::string_view name) const {
    return namespace_.empty() ? "" : fmt::format("&{}={}", name, escape(namespace_));
  }

  task<std::string> fetch_v1() {
    const auto reply = co_await call(
        get(fmt::format("/v1/cs/configs?dataId={}&group={}{}", escape(*options_.data_id),
                        escape(options_.group), parameter("tenant"))));
    // Of what was fetched, even if that is then refused, or the long poll would return at once.
    if (reply.status == 404 || reply.ok())
      md5_ = reply.ok() ? reply.header("Content-MD5").value_or(md5_of(reply.body)) : "";
    if (reply.status == 404)
      throw missing(R"(; or it is version 3.2 or later, which needs api = "v3")");
    co_return expect_ok(reply).body;
  }

  task<std::string> fetch_v3() {
    const auto reply = co_await call(
        get(fmt::format("/v3/client/cs/config?dataId={}&groupName={}{}", escape(*options_.data_id),
                        escape(options_.group), parameter("namespaceId"))));
    if (reply.status == 404)
      throw missing(R"(; or it is older than version 3, and needs api = "v1")");
    if (const int code = expect_ok(reply).json<v3_status>().code; code != 0)
      throw code == no_such_config
          ? missing("")
          : unavailable(fmt::format("Nacos answered with the code {}", code));
    co_return *reply.json<v3_reply>().data.content;
  }

  error missing(std::string_view hint) const {
    return not_found(fmt::format("Nacos has no config {} in the group {} of the namespace {}{}",
                                 *options_.data_id, options_.group,
                                 namespace_.empty() ? "public" : namespace_, hint));
  }

  static http::client_response expect_ok(http::client_response reply) {
    if (reply.status == 401 || reply.status == 403)
      throw forbidden("Nacos has refused access; check nacos.username and nacos.password");
    if (reply.status == 410)
      throw unavailable(R"(Nacos has version 1 of its API switched off; set nacos.api = "v3")");
    if (!reply.ok())
      throw unavailable(fmt::format("Nacos answered with status {}", reply.status));
    return reply;
  }

  http::client_request get(std::string_view path) const {
    // As JSON, a config may take several bytes for each of its own.
    return {.url = *options_.url + std::string{path},
            .timeout = options_.timeout,
            .max_body = {4 * config::max_size}};
  }

  http::client_request form(std::string_view path, std::string fields) const {
    auto request = get(path);
    request.method = "POST";
    request.headers = {{"Content-Type", "application/x-www-form-urlencoded"}};
    request.body = std::move(fields);
    return request;
  }

  /// Logs in before the token runs out, and once more if it is refused all the same.
  task<http::client_response> call(http::client_request request) {
    if (options_.username.empty())
      co_return co_await client_.send(std::move(request));
    for (;;) {
      const bool is_fresh = now() >= renew_at_;
      if (is_fresh)
        co_await log_in();
      auto signed_request = request;
      signed_request.headers.emplace_back("Authorization", "Bearer " + token_);
      signed_request.headers.emplace_back("accessToken", token_);
      auto reply = co_await client_.send(std::move(signed_request));
      if (reply.status != 403 || is_fresh)
        co_return reply;
      renew_at_ = {};
    }
  }

  task<> log_in() {
    const auto fields = fmt::format("username={}&password={}", escape(options_.username),
                                    escape(options_.password.reveal()));
    auto reply = co_await client_.send(form("/v3/auth/user/login", fields));
    if (reply.status == 404 || reply.status == 501)
      reply = co_await client_.send(form("/v1/auth/users/login", fields));
    const auto granted = expect_ok(reply).json<login_reply>();
    token_ = granted.accessToken;
    renew_at_ = now() + duration{std::chrono::seconds{granted.tokenTtl}} / 10 * 9;
  }

  nacos::options options_;
  std::string namespace_;
  http::client client_;
  std::string md5_;
  std::string token_;
  time_point renew_at_;
  time_point next_poll_;
};

} // namespace

std::unique_ptr<remote_config::session> open_nacos_session(nacos::options options,
                                                           std::string namespace_id) {
  return std::make_unique<nacos_session>(std::move(options), std::move(namespace_id));
}

} // namespace troupe
