#pragma once

#include "troupe/codec/traits.hpp"
#include "troupe/unit/env.hpp"

namespace troupe {

class mailbox;

/// The settings of a unit that has none.
struct no_settings {};
BOOST_DESCRIBE_STRUCT(no_settings, (), ())

/// The hooks of every unit; derive from `worker` or `service`. All are optional, and all run on the
/// unit's loop, as do its constructor and destructor. Each start and restart makes a new object.
class unit {
public:
  unit(const unit&) = delete;
  unit& operator=(const unit&) = delete;
  virtual ~unit() = default;

  /// Registers handlers for CAF messages; see <troupe/messages.hpp>. Runs before `startup`.
  virtual void messages(mailbox& /*inbox*/) {}

  /// The unit is ready when this returns. If it throws, closers run but `shutdown` does not.
  virtual task<> startup(troupe::env& /*env*/) { co_return; }

  /// Runs every second while the unit is ready. While it throws, `/readyz` is 503 and says why.
  virtual task<> ready() { co_return; }

  /// Runs after Blocks, requests and jobs have ended, and before closers. Components still work.
  virtual task<> shutdown(std::string_view /*reason*/) { co_return; }

  /// What `PROGRAM run NAME ARGS` runs, between `startup` and `shutdown`. If it throws, the exit
  /// code is 1.
  virtual task<> command(std::span<const std::string> /*args*/) { co_return; }

protected:
  /// Throws unless Troupe is making the object.
  unit();

  troupe::env& env() const noexcept;
  const logger& log() const noexcept { return env().log(); }

  std::shared_ptr<const void> erased_settings() const;

private:
  friend instance;

  virtual task<> take_settings(const void* fresh) = 0;

  instance& owner_;
};

/// A unit with no port. `Settings` is a described struct, filled from the unit's `settings` table.
template <class Settings = no_settings>
class worker : public unit {
public:
  using settings_type = Settings;

  /// Hide it with your own, and throw to refuse. It sees every value of the settings before they
  /// are used, at `--check` too, so it is static and may run on any thread.
  static void validate(const Settings& /*proposed*/) {}

  /// Runs while the unit is ready, after its settings have changed; `settings()` gives the new ones
  /// already. It never overlaps itself, and changes that come meanwhile make one further call.
  virtual task<> reconfigure(const Settings& /*fresh*/) { co_return; }

protected:
  /// A snapshot, which stays valid for as long as it is held, whatever is reloaded meanwhile.
  std::shared_ptr<const Settings> settings() const {
    return std::static_pointer_cast<const Settings>(erased_settings());
  }

private:
  task<> take_settings(const void* fresh) final {
    return reconfigure(*static_cast<const Settings*>(fresh));
  }
};

} // namespace troupe
