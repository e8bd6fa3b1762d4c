#pragma once

#include "troupe/http/route.hpp"

#include <list>
#include <memory>

namespace troupe::http {

/// Routes by path segment. At each one, plain text is tried first, then `{name}`, then `{name...}`.
class route_tree {
public:
  using segments = std::span<const std::string_view>;

  /// Throws if the pattern is malformed or matches just what another for this method does.
  void add(std::string_view pattern, route added);

  /// Fills `params` for the route that it returns. HEAD falls back on GET. The segments must be
  /// parts of one text, in order.
  const route* find(std::string_view method, segments path,
                    std::vector<std::string_view>& params) const;

  /// The value of an Allow header for `path`; empty if no route matches it.
  std::string allowed_methods(segments path) const;

private:
  struct node {
    /// Sorted by size, then by text.
    std::vector<std::pair<std::string, std::unique_ptr<node>>> literals;
    std::unique_ptr<node> parameter;
    std::unique_ptr<node> rest;
    std::list<route> routes;
  };

  /// Offers each node that matches `path`, best first, until `accept` takes one.
  template <class Accept>
  static bool search(const node& from, segments path, std::vector<std::string_view>& params,
                     Accept accept);

  node root_;
};

} // namespace troupe::http
