#include "troupe/backend/settings.hpp"

namespace troupe::backend {

net::server_url url_of(const component_config& config, std::uint16_t default_port) {
  auto url = net::server_url::parse(config.url.reveal(), default_port);
  if (config.password.empty())
    return url;
  if (!url.password.empty())
    throw invalid("has a password, and so has a key beside it; keep one");
  url.password = config.password;
  return url;
}

} // namespace troupe::backend
