#include "troupe/backend/failures.hpp"

#include "troupe/core/wording.hpp"

#include <fmt/format.h>

namespace troupe::backend {
namespace {

std::string about(std::string_view component, std::string_view what) {
  return fmt::format("the component {} {}", quote(component), what);
}

constexpr auto in_doubt = "; the call may or may not have taken effect";

} // namespace

error not_reached(std::string_view component) {
  return unreachable(about(component, "is unreachable"));
}

error disconnected(std::string_view component) {
  return unavailable(about(component, "has been disconnected"));
}

error too_many_calls(std::string_view component) {
  return overloaded("overloaded: " + about(component, "has too many calls waiting"));
}

error connection_lost(std::string_view component, bool may_have_run) {
  const auto text = about(component, "lost its connection");
  return may_have_run ? outcome_unknown(text + in_doubt) : unreachable(text);
}

error no_answer(std::string_view component, bool may_have_run) {
  const auto text = about(component, "did not answer in time");
  return may_have_run ? outcome_unknown(unanswered_code, text + in_doubt) : timed_out(text);
}

} // namespace troupe::backend
