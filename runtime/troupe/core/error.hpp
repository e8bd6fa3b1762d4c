#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

namespace troupe {

enum class error_kind : std::uint8_t {
  invalid,
  unauthorized,
  forbidden,
  not_found,
  conflict,
  internal,
  unavailable,
  /// Too much work is waiting already.
  overloaded,
  /// A server did not answer. A start that fails with this kind is tried again.
  unreachable,
  timeout,
  /// A call was sent, and then its connection was lost or its time ran out. It may have taken
  /// effect.
  outcome_unknown,
};

/// A failure that the caller is meant to see. Throw it, or return it in a `result`.
class error : public std::exception {
public:
  /// `code` is an HTTP status times 100, plus a detail of your choice.
  error(error_kind kind, int code, std::string message);

  /// Takes the kind from the status in `code`.
  error(int code, std::string message);

  error_kind kind() const noexcept { return kind_; }
  int code() const noexcept { return code_; }
  const std::string& message() const noexcept { return message_; }
  const char* what() const noexcept override { return message_.c_str(); }

  /// The HTTP status in the code; 500 if that is not one of a failure.
  int status() const noexcept;

private:
  error_kind kind_;
  int code_;
  std::string message_;
};

/// Makes the errors of one kind: `unavailable("warming up")` or `unavailable(50301, "warming up")`.
struct error_factory {
  error_kind kind;
  int default_code;

  error operator()(std::string message) const { return {kind, default_code, std::move(message)}; }
  error operator()(int code, std::string message) const { return {kind, code, std::move(message)}; }
};

inline constexpr error_factory invalid{error_kind::invalid, 40000};
inline constexpr error_factory unauthorized{error_kind::unauthorized, 40100};
inline constexpr error_factory forbidden{error_kind::forbidden, 40300};
inline constexpr error_factory not_found{error_kind::not_found, 40400};
inline constexpr error_factory conflict{error_kind::conflict, 40900};
inline constexpr error_factory internal{error_kind::internal, 50000};
inline constexpr error_factory unavailable{error_kind::unavailable, 50300};
inline constexpr error_factory overloaded{error_kind::overloaded, 50390};
inline constexpr error_factory unreachable{error_kind::unreachable, 50391};
inline constexpr error_factory timed_out{error_kind::timeout, 50400};
inline constexpr error_factory outcome_unknown{error_kind::outcome_unknown, 50392};

/// The code of an `outcome_unknown` whose time ran out.
inline constexpr int unanswered_code = 50492;

/// Thrown out of a `co_await` once its task has been cancelled. It is not a `std::exception`, so
/// that a loop that catches those still ends.
struct cancelled {};

/// Whether `failure` is `cancelled` or Asio's `operation_aborted`.
bool is_cancellation(const std::exception_ptr& failure);

/// The thrown `error`, or an internal one with the full text of whatever else was thrown. For
/// logs and operators.
error to_error(const std::exception_ptr& failure);

/// The thrown `error`, or just "internal error". For callers.
error to_public_error(const std::exception_ptr& failure);

/// The text for an `errno` value.
std::string system_message(int number);

} // namespace troupe
