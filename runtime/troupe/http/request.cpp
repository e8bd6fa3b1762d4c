#include "troupe/http/request.hpp"

#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"
#include "troupe/http/connection.hpp"

#include <stdexcept>

namespace troupe::http {
namespace {

constexpr auto none = std::string_view::npos;

bool has_dot_segment(std::string_view path) {
  return path.contains("/./") || path.contains("/../") || path.ends_with("/.") ||
         path.ends_with("/..");
}

/// "/a?b" for "http://host/a?b".
std::string_view without_authority(std::string_view target) {
  for (const std::string_view scheme : {"http://", "https://"})
    if (iequals(target.substr(0, scheme.size()), scheme))
      return target.substr(std::min(target.find_first_of("/?", scheme.size()), target.size()));
  return target;
}

} // namespace

task<> body_stream::write(std::string_view piece) const {
  return target_->write_piece(piece);
}

std::optional<std::string_view> request::header(std::string_view name) const noexcept {
  for (const auto& candidate : headers_)
    if (iequals(candidate.name, name))
      return candidate.value;
  return std::nullopt;
}

net::address request::peer() const {
  return connection_->peer();
}

std::string_view request::param(std::string_view name) const {
  for (std::size_t i = 0; i < param_names_.size(); ++i)
    if (param_names_[i] == name)
      return param_values_[i];
  throw std::invalid_argument{"the route has no parameter " + quote(name)};
}

std::span<const field> request::query() const {
  if (!query_.empty())
    return query_;
  decoded_query_.clear();
  decoded_query_.reserve(raw_query_.size());
  for (auto rest = raw_query_; !rest.empty();) {
    const auto pair = take_until(rest, '&');
    const auto equals = pair.find('=');
    const auto name = percent_decode(pair.substr(0, equals), decoded_query_, true);
    const auto value =
        percent_decode(equals == none ? "" : pair.substr(equals + 1), decoded_query_, true);
    if (!name || !value) {
      query_.clear();
      throw invalid("the query has a % that two hexadecimal digits do not follow");
    }
    if (!pair.empty())
      query_.push_back({*name, *value});
  }
  return query_;
}

std::optional<std::string_view> request::query(std::string_view name) const {
  for (const auto& candidate : query())
    if (candidate.name == name)
      return candidate.value;
  return std::nullopt;
}

void request::allow(duration span) {
  connection_->set_deadline(after(loop::here().now(), span));
}

body_stream request::stream(std::string_view content_type) {
  reply_.header("Content-Type", content_type);
  connection_->begin_stream();
  return body_stream{*connection_};
}

const char* request::split_target() {
  const auto whole = target_.starts_with('/') ? target_ : without_authority(target_);
  segments_.clear();
  query_.clear();
  param_names_ = {};

  // One pass finds the segments, and whether any needs a closer look.
  bool escaped = false;
  bool dotted = false;
  const auto* end = whole.data() + whole.size();
  const auto* at = whole.data();
  while (at != end && *at == '/') {
    const auto* segment = ++at;
    dotted |= at != end && *at == '.';
    for (; at != end && *at != '/' && *at != '?'; ++at)
      escaped |= *at == '%';
    segments_.emplace_back(segment, at);
  }
  if (at != end && *at != '?')
    return "the request target must begin with /";
  path_ = {whole.data(), at};
  raw_query_ = at == end ? std::string_view{} : std::string_view{at + 1, end};
  if (path_.empty()) {
    path_ = "/";
    segments_.push_back(path_.substr(1));
  }

  if (escaped) {
    // Segment by segment, so that %2F does not split one.
    decoded_path_.clear();
    decoded_path_.reserve(path_.size());
    for (auto& segment : segments_) {
      decoded_path_ += '/';
      const auto decoded = percent_decode(segment, decoded_path_, false);
      if (!decoded)
        return "the path has a % that two hexadecimal digits do not follow";
      segment = *decoded;
    }
    path_ = decoded_path_;
    if (path_.contains('\0'))
      return "the path has a NUL byte";
  }
  return (escaped || dotted) && has_dot_segment(path_) ? "the path has a . or .. segment" : nullptr;
}

} // namespace troupe::http
