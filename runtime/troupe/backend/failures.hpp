#pragma once

#include "troupe/core/error.hpp"

/// The errors that callers of any driver get. They may reach a service's own clients, so they name
/// only the component; the log has the cause.
namespace troupe::backend {

error not_reached(std::string_view component);
error disconnected(std::string_view component);
error too_many_calls(std::string_view component);

/// `may_have_run` is false if the call was not sent, or changes nothing by itself.
error connection_lost(std::string_view component, bool may_have_run);
error no_answer(std::string_view component, bool may_have_run);

} // namespace troupe::backend
