#include "troupe/component/component_spec.hpp"

#include "troupe/codec/decode.hpp"
#include "troupe/config/files.hpp"
#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"
#include "troupe/net/server_url.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace troupe {
namespace {

struct component_table : net::tls_options {
  required<secret> url;
  std::optional<secret> password;
  std::optional<std::filesystem::path> password_file;
  std::optional<std::size_t> pool_size;
  std::optional<std::size_t> max_calls;
  std::optional<duration> timeout;
  duration connect_timeout = component_spec{}.connect_timeout;
  bool optional = false;
};
BOOST_DESCRIBE_STRUCT(component_table, (net::tls_options),
                      (url, password, password_file, pool_size, max_calls, timeout, connect_timeout,
                       optional))

/// The drivers that come with Troupe, each a library of its own.
constexpr std::string_view shipped_drivers[] = {"sqlite", "postgres", "mysql",
                                                "redis",  "memcache", "kafka"};

/// The other names that URLs have for them.
constexpr std::pair<std::string_view, std::string_view> scheme_aliases[] = {
    {"postgresql", "postgres"},
    {"mariadb", "mysql"},
    {"rediss", "redis"},
    {"memcached", "memcache"}};

const driver* find_driver(const codec::reader& in, std::string_view url,
                          const driver_map& drivers) {
  auto scheme = ascii_lower(trim(url.substr(0, url.find(':'))));
  for (const auto& [alias, name] : scheme_aliases)
    if (scheme == alias && !drivers.contains(alias))
      scheme = name;
  const auto in_scheme = [](char c) {
    return is_alphanumeric(c) || c == '+' || c == '-' || c == '.';
  };
  if (!url.contains(':') || scheme.empty() || !std::ranges::all_of(scheme, in_scheme)) {
    in.fail(R"(must begin with a scheme, as in "sqlite:data.db")");
  } else if (const auto found = drivers.find(scheme); found != drivers.end()) {
    return &found->second;
  } else if (std::ranges::contains(shipped_drivers, scheme)) {
    in.fail(fmt::format(
        "needs the {0} driver: link troupe-{0} and add app.use<troupe::{0}>() to main", scheme));
  } else {
    in.fail(fmt::format("has the scheme {}, for which app.use<>() has added no driver{}",
                        quote(scheme), suggest_key(scheme, drivers)));
  }
  return nullptr;
}

secret read_password(const codec::reader& in, const std::filesystem::path& file) {
  try {
    const auto bytes = read_config_file(file);
    std::string_view text = bytes;
    if (constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
        text.starts_with(byte_order_mark))
      text.remove_prefix(byte_order_mark.size());
    return secret{std::string{text.substr(0, text.find_last_not_of("\r\n") + 1)}};
  } catch (const error& failure) {
    in.fail("is of no use: " + failure.message());
    return {};
  }
}

/// What stands between "user:" and "@" in a URL.
std::string_view password_in(std::string_view url) {
  const auto start = url.find("://");
  const auto end = url.rfind('@');
  const auto colon = start == std::string_view::npos ? start : url.find(':', start + 3);
  return end != std::string_view::npos && colon < end ? url.substr(colon + 1, end - colon - 1) : "";
}

} // namespace

component_spec component_spec::read(std::string_view name, const codec::reader& in,
                                    const driver_map& drivers) {
  component_table table;
  codec::decode(in, table);
  component_spec spec{.config = {.name = std::string{name},
                                 .url = secret{std::string{trim(table.url->reveal())}},
                                 .password = table.password.value_or(secret{}),
                                 .pool_size = table.pool_size,
                                 .directory = in.directory(),
                                 .timeout = table.timeout,
                                 .max_calls = table.max_calls,
                                 .tls = table.checked(in)},
                      .driver = {},
                      .connect_timeout = table.connect_timeout,
                      .optional = table.optional,
                      .password_file = table.password_file,
                      .tls = table};
  if (table.password && table.password_file)
    in["password_file"].fail("cannot stand beside password");
  else if (table.password_file)
    spec.config.password = read_password(in["password_file"], *table.password_file);
  codec::refuse_zeros(in, table);

  const auto url = in["url"];
  if (const auto* found =
          url.is_text() ? find_driver(url, spec.config.url.reveal(), drivers) : nullptr)
    spec.driver = *found;
  try {
    if (spec.driver.check != nullptr)
      spec.driver.check(spec.config);
  } catch (...) {
    url.fail(spec.redact(to_error(std::current_exception()).message()));
  }
  return spec;
}

codec::outline component_spec::outline() const {
  const bool has_password = !config.password.empty() && !password_file;
  auto made = codec::outline_of(component_table{
      tls, config.url, has_password ? std::optional{config.password} : std::nullopt, password_file,
      config.pool_size, config.max_calls, config.timeout, connect_timeout, optional});
  made["url"].json = json::encode(net::masked_url(config.url.reveal()));
  return made;
}

std::string component_spec::redact(std::string text) const {
  const auto written = password_in(config.url.reveal());
  std::string decoded;
  for (const auto hidden : {written, percent_decode(written, decoded, false).value_or(""),
                            std::string_view{config.password.reveal()}})
    if (!hidden.empty())
      boost::replace_all(text, hidden, secret::mask);
  return text;
}

} // namespace troupe
