#pragma once

/// All that a service needs. For CAF messages, add <troupe/messages.hpp>; for a driver, its header.

#include "troupe/app/app.hpp"
#include "troupe/http_client/client.hpp"
#include "troupe/sql/sql.hpp"
#include "troupe/unit/service.hpp"
#include "troupe/unit/worker.hpp"
