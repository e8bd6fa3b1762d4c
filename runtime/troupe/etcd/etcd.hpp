#pragma once

#include "troupe/discovery/store.hpp"

namespace troupe {

namespace etcd_driver {
class session;
}

/// Discovery for `etcd://USER:PASSWORD@HOST:2379,HOST:2379/PATH`, through etcd's JSON gateway.
/// Register it with `app.use<troupe::etcd>()`.
class etcd final : public discovery::store {
public:
  static constexpr std::string_view scheme = "etcd";

  etcd(const discovery::table& given, const std::optional<client_tls>& tls);
  ~etcd() override;

  task<> run(discovery::store_listener& events) override;
  task<> leave() override;

private:
  std::unique_ptr<etcd_driver::session> session_;
};

} // namespace troupe
