#pragma once

#include "troupe/http/router.hpp"

namespace troupe {

/// Adds the live page. Its files hold no data, so they need no token.
void add_page(http::router& http);

} // namespace troupe
