#pragma once

#include "troupe/core/error.hpp"
#include "troupe/lifecycle/history.hpp"
#include "troupe/lifecycle/outcome.hpp"
#include "troupe/lifecycle/transition.hpp"

#include <caf/allowed_unsafe_message_type.hpp>

#include <optional>

/// What supervisors and their children say to each other. None of it leaves the process.
namespace troupe::msg {

// -- down the tree, at high priority ------------------------------------------------------------

/// Run `startup`, or fail with `refusal` without running it.
struct begin {
  std::optional<error> refusal;
  time_point deadline = never;
};

/// Make a fresh instance and bind its port.
struct prepare {
  /// Set unless it has to wait for others.
  std::optional<begin> then;
};

/// New settings, for this instance and those that follow it.
struct resettle {
  std::shared_ptr<const void> settings;
};

/// Stop for good and end the actor. Sent again, it can bring the deadline forward.
struct retire {
  std::string reason;
  time_point start;
  time_point deadline;
  /// Shared by units that call each other. Each lets go of it when it has no work of its own left,
  /// and serves the others until all have.
  std::shared_ptr<const void> cycle = nullptr;
};

// -- up the tree --------------------------------------------------------------------------------

struct moved {
  transition what;
  /// Set for a move to `error`.
  std::optional<error> cause;
};

/// The sender has come to a step that may take time.
struct stepped {
  stop_step what;
};

/// The sender holds a provider for `service`, which is to keep serving until the sender has
/// stopped.
struct calls {
  std::string service;
};

/// The sender is a singleton that waits to be elected.
struct standing {};

/// The command of `PROGRAM run` has returned or thrown.
struct command_ended {
  static constexpr std::string_view reason = "the command has ended";
};

/// Something that bears on the exit code.
struct mishap {
  exit_status status;
  std::string text;
};

// -- to the monitor ------------------------------------------------------------------------------

/// From the root to itself, so that all that is in its mailbox goes out as one `events`.
struct report_events {};

struct events {
  std::vector<history::event> happened;
};

} // namespace troupe::msg

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::prepare)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::begin)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::resettle)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::retire)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::moved)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::stepped)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::command_ended)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::calls)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::standing)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::mishap)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::report_events)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::events)
