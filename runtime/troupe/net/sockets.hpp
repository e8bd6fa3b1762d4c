#pragma once

#include "troupe/core/result.hpp"
#include "troupe/net/address.hpp"

#include <netdb.h>

#include <memory>

namespace troupe::net {

using address_list = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

/// The TCP addresses of `name`, by `getaddrinfo` with these `flags`. It may block.
result<address_list> look_up(const address& name, int flags);

/// For options that only tune, so a failure is passed over.
void set_option(int socket, int level, int name, int value) noexcept;

} // namespace troupe::net
