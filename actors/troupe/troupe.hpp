#pragma once

#include <version>

#if __cplusplus < 202302L || _GLIBCXX_RELEASE < 16
#error "Troupe needs C++23: compile with GCC 16 and -std=c++23"
#endif

/// All that a service needs. For CAF messages, add <troupe/messages.hpp>; for a driver, its header.

#include "troupe/app/app.hpp"
#include "troupe/http_client/client.hpp"
#include "troupe/sql/sql.hpp"
#include "troupe/unit/service.hpp"
#include "troupe/unit/worker.hpp"
