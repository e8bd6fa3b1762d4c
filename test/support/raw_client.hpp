#pragma once

#include "support/scripted_stage.hpp"
#include <troupe/core/descriptor.hpp>

namespace troupe::test {

/// A socket to a service on a stage. Each call lets the app run, but no time pass.
class raw_client {
public:
  /// Throws if the connection is refused.
  raw_client(scripted_stage& owner, const net::address& to);
  raw_client(scripted_stage& owner, std::string_view unit)
      : raw_client(owner, owner.app.address_of(unit)) {}

  raw_client& send(std::string_view bytes);
  raw_client& get(std::string_view path);

  /// All that has arrived since the last call.
  std::string take();

  /// Whether `take` has come to the end.
  bool closed() const noexcept { return closed_; }

private:
  scripted_stage& stage_;
  descriptor socket_;
  bool closed_ = false;
};

} // namespace troupe::test
