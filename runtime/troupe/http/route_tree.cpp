#include "troupe/http/route_tree.hpp"

#include "troupe/core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

namespace troupe::http {
namespace {

/// Where `segment` is or belongs. Comparing sizes first settles most steps.
auto position_of(auto& literals, std::string_view segment) {
  return std::ranges::partition_point(literals, [&](const auto& entry) {
    const std::string_view text = entry.first;
    return text.size() != segment.size() ? text.size() < segment.size() : text < segment;
  });
}

} // namespace

void route_tree::add(std::string_view pattern, route added) {
  const auto refuse = [&](std::string_view why) {
    return std::invalid_argument{fmt::format("the route {} {}", added.label, why)};
  };
  if (!pattern.starts_with('/'))
    throw refuse("must begin with /");
  auto* at = &root_;
  while (!pattern.empty()) {
    const auto segment = pattern.substr(1, pattern.find('/', 1) - 1);
    pattern.remove_prefix(segment.size() + 1);
    std::unique_ptr<node>* next = nullptr;
    if (segment.find_first_of("{}*") == std::string_view::npos) {
      auto found = position_of(at->literals, segment);
      if (found == at->literals.end() || found->first != segment)
        found = at->literals.emplace(found, segment, nullptr);
      next = &found->second;
    } else {
      const bool takes_rest = segment.ends_with("...}");
      const auto name = segment.substr(1, segment.size() - (takes_rest ? 5 : 2));
      if (!segment.starts_with('{') || !segment.ends_with('}') || name.empty() ||
          !std::ranges::all_of(name,
                               [](char c) { return is_alphanumeric(c) || c == '_' || c == '-'; }))
        throw refuse("has a segment that is none of text, {name} and {name...}");
      if (takes_rest && !pattern.empty())
        throw refuse("goes on after {name...}");
      if (std::ranges::contains(added.param_names, name))
        throw refuse("uses a name twice");
      added.param_names.emplace_back(name);
      next = takes_rest ? &at->rest : &at->parameter;
    }
    if (!*next)
      *next = std::make_unique<node>();
    at = next->get();
  }
  if (const auto twin = std::ranges::find(at->routes, added.method, &route::method);
      twin != at->routes.end())
    throw refuse(fmt::format("matches the same requests as {}", twin->label));
  at->routes.push_back(std::move(added));
}

template <class Accept>
bool route_tree::search(const node& from, segments path, std::vector<std::string_view>& params,
                        Accept accept) {
  if (path.empty())
    return accept(from);
  const auto segment = path.front();
  const auto literal = position_of(from.literals, segment);
  if (literal != from.literals.end() && literal->first == segment &&
      search(*literal->second, path.subspan(1), params, accept))
    return true;
  params.push_back(segment);
  if (from.parameter && !segment.empty() &&
      search(*from.parameter, path.subspan(1), params, accept))
    return true;
  params.back() = {segment.begin(), path.back().end()};
  if (from.rest && accept(*from.rest))
    return true;
  params.pop_back();
  return false;
}

const route* route_tree::find(std::string_view method, segments path,
                              std::vector<std::string_view>& params) const {
  const route* found = nullptr;
  params.clear();
  search(root_, path, params, [&](const node& match) {
    for (const auto& candidate : match.routes)
      if (candidate.method == method ||
          (found == nullptr && method == "HEAD" && candidate.method == "GET"))
        found = &candidate;
    return found != nullptr;
  });
  return found;
}

std::string route_tree::allowed_methods(segments path) const {
  std::set<std::string_view> methods;
  std::vector<std::string_view> params;
  search(root_, path, params, [&](const node& match) {
    for (const auto& candidate : match.routes)
      methods.insert(candidate.method);
    return false;
  });
  if (methods.contains("GET"))
    methods.insert("HEAD");
  return fmt::format("{}", fmt::join(methods, ", "));
}

} // namespace troupe::http
