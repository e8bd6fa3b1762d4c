#pragma once

#if __cplusplus < 202002L
#error "Troupe needs C++20: compile with -std=c++20"
#endif

/// All that a service needs. For CAF messages, add <troupe/messages.hpp>; for a driver, its header.

#include "troupe/app/app.hpp"
#include "troupe/http_client/client.hpp"
#include "troupe/sql/sql.hpp"
#include "troupe/unit/service.hpp"
#include "troupe/unit/worker.hpp"
