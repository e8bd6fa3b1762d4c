#include "troupe/etcd/etcd.hpp"

#include "troupe/etcd/session.hpp"

namespace troupe {

etcd::etcd(const discovery::table& given, const std::optional<client_tls>& tls)
    : session_(std::make_unique<etcd_driver::session>(given, tls)) {}

etcd::~etcd() = default;

task<> etcd::run(discovery::store_listener& events) {
  return session_->run(events);
}

task<> etcd::leave() {
  return session_->leave();
}

} // namespace troupe
