#include "troupe/caf/errors.hpp"

#include <caf/error.hpp>
#include <caf/make_message.hpp>
#include <caf/message.hpp>
#include <caf/sec.hpp>

namespace troupe {
namespace {

constexpr auto category = caf::atom("troupe");

} // namespace

// CAF's code 0 means success, so kinds count from 1.
caf::error to_caf(const error& failure) {
  return {static_cast<std::uint8_t>(static_cast<int>(failure.kind()) + 1), category,
          caf::make_message(failure.code(), failure.message())};
}

error from_caf(const caf::error& failure) {
  if (!failure)
    return unavailable("the actor has ended");
  const auto& details = failure.context();
  if (failure.category() == category && details.match_elements<int, std::string>())
    return {static_cast<error_kind>(failure.code() - 1), details.get_as<int>(0),
            details.get_as<std::string>(1)};
  if (failure == caf::sec::request_receiver_down)
    return unavailable("the actor has ended");
  if (failure == caf::sec::request_timeout)
    return timed_out("the actor did not answer in time");
  if (failure == caf::sec::unexpected_message)
    return internal("the actor has no handler for this message");
  return internal("the actor answered with " + to_string(failure));
}

} // namespace troupe
