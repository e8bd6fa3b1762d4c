#include "troupe/nacos/nacos.hpp"

#include "troupe/codec/decode.hpp"
#include "troupe/core/text.hpp"
#include "troupe/http_client/client.hpp"
#include "troupe/nacos/session.hpp"

#include <fmt/format.h>

namespace troupe {
namespace {

void check_id(const codec::reader& in, std::string& id) {
  id = std::string{trim(id)};
  const auto allowed = [](char c) {
    return is_alphanumeric(c) || c == '_' || c == '-' || c == '.' || c == ':';
  };
  if (in.is_text() && (id.empty() || !std::ranges::all_of(id, allowed)))
    in.fail("must be made of letters, digits and _ - . :");
}

/// With a scheme, and with Nacos's usual path unless it has one of its own.
std::string full_url(const codec::reader& in, std::string_view given) {
  std::string url{trim(given)};
  if (!url.contains("://"))
    url.insert(0, "http://");
  if (url.find('/', url.find("://") + 3) == std::string::npos)
    url += "/nacos";
  url.erase(url.find_last_not_of('/') + 1);
  try {
    if (url.find_first_of("@?#") != std::string::npos)
      throw invalid("give a login as username and password, and no query");
    if (in.is_text())
      http::server_of(url);
  } catch (const std::exception& failure) {
    in.fail(fmt::format("is of no use: {}", failure.what()));
  }
  return url;
}

} // namespace

void nacos::read(const codec::reader& in) {
  constexpr auto described = codec::names_in(codec::members_of<options>{});
  std::vector<std::string_view> keys{described.begin(), described.end()};
  keys.emplace_back("namespace");
  if (!in.table(keys))
    return;
  codec::decode_members(in, options_);
  if (in.has("namespace"))
    namespace_ = trim(in["namespace"].text().value_or(""));
  // Each version has its own name for the default namespace, and all take none for it.
  if (namespace_ == "public")
    namespace_.clear();
  if (!namespace_.empty())
    check_id(in["namespace"], namespace_);
  check_id(in["data_id"], *options_.data_id);
  check_id(in["group"], options_.group);
  options_.url = full_url(in["url"], *options_.url);
  if (options_.poll < std::chrono::milliseconds{10})
    in["poll"].fail("must be at least 10ms");
  if (options_.timeout == duration::zero())
    in["timeout"].fail("must be more than zero");
  if (options_.cache.empty())
    options_.cache = in.directory() /
                     fmt::format(".nacos+{}+{}+{}", namespace_, options_.group, *options_.data_id);
}

codec::outline nacos::outline() const {
  auto made = codec::outline_of(options_);
  made.add("namespace", codec::outline_of(namespace_));
  return made;
}

std::unique_ptr<remote_config::session> nacos::open() const {
  return open_nacos_session(options_, namespace_);
}

} // namespace troupe
