#include "troupe/core/error.hpp"

#include <boost/asio/error.hpp>
#include <boost/system/system_error.hpp>

namespace troupe {
namespace {

error_kind kind_of(int code) {
  if (code == unanswered_code)
    return error_kind::outcome_unknown;
  for (const auto& factory : {overloaded, unreachable, outcome_unknown})
    if (code == factory.default_code)
      return factory.kind;
  for (const auto& factory : {unauthorized, forbidden, not_found, conflict, unavailable, timed_out})
    if (code / 100 == factory.default_code / 100)
      return factory.kind;
  return code / 10'000 == 4 ? error_kind::invalid : error_kind::internal;
}

} // namespace

error::error(error_kind kind, int code, std::string message)
    : kind_(kind), code_(code), message_(std::move(message)) {}

error::error(int code, std::string message) : error(kind_of(code), code, std::move(message)) {}

int error::status() const noexcept {
  const int status = code_ / 100;
  return status >= 400 && status <= 599 ? status : 500;
}

bool is_cancellation(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const cancelled&) {
    return true;
  } catch (const boost::system::system_error& thrown) {
    return thrown.code() == boost::asio::error::operation_aborted;
  } catch (...) {
    return false;
  }
}

error to_error(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const error& thrown) {
    return thrown;
  } catch (const std::exception& thrown) {
    return internal(thrown.what());
  } catch (const cancelled&) {
    return unavailable("cancelled");
  } catch (...) {
    return internal("an exception that is not a std::exception");
  }
}

error to_public_error(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const error& thrown) {
    return thrown;
  } catch (...) {
    return internal("internal error");
  }
}

std::string system_message(int number) {
  return std::generic_category().message(number);
}

} // namespace troupe
