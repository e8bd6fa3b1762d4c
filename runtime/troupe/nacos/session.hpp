#pragma once

#include "troupe/nacos/nacos.hpp"

namespace troupe {

/// Speaks Nacos's HTTP API: version 1 with a long poll, or version 3, which can only be polled.
std::unique_ptr<remote_config::session> open_nacos_session(nacos::options options,
                                                           std::string namespace_id);

} // namespace troupe
