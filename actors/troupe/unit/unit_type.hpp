#pragma once

#include "troupe/codec/decode.hpp"
#include "troupe/codec/outline.hpp"
#include "troupe/unit/service.hpp"

#include <functional>
#include <map>

namespace troupe {

/// What `app::add` knows about a class of units.
struct unit_type {
  std::function<std::unique_ptr<unit>()> make;
  /// Null unless it is a service.
  service_hooks* (*as_service)(unit&) = nullptr;
  /// Reads the `settings` of a unit's table.
  std::shared_ptr<const void> (*read_settings)(const codec::reader& table) = nullptr;
  /// Throws to refuse what `read_settings` has given.
  void (*validate)(const void* settings) = nullptr;
  /// Of the defaults, if `settings` is null.
  codec::outline (*outline_settings)(const void* settings) = nullptr;
  bool has_ready_hook = false;
  bool has_shutdown_hook = false;
  bool has_command = false;

  /// Each object is made from copies of `args`.
  template <class T, class... Args>
  static unit_type of(Args... args) {
    // One at a time, so that a mistake gives one error.
    if constexpr (!std::is_base_of_v<unit, T>)
      static_assert(false, "a unit derives from troupe::service<> or troupe::worker<>");
    else if constexpr (!std::is_constructible_v<T, Args...>)
      static_assert(false, "the unit has no constructor for the arguments of add<>()");
    else if constexpr (!codec::described_struct<typename T::settings_type> &&
                       !codec::read_as_foreign<typename T::settings_type>)
      static_assert(false,
                    "describe the unit's settings with BOOST_DESCRIBE_STRUCT; for a toml::table, "
                    "include <troupe/config/toml.hpp>");
    else if constexpr (!requires(const typename T::settings_type& proposed) {
                         { T::validate(proposed) } -> std::same_as<void>;
                       })
      static_assert(
          false, "the validate hook is public and static: static void validate(const Settings&)");
    else
      return of_checked<T>(std::move(args)...);
  }

private:
  template <class T, class... Args>
  static unit_type of_checked(Args... args) {
    using settings_type = typename T::settings_type;
    unit_type made;
    made.make = [args...] { return std::make_unique<T>(Args(args)...); };
    if constexpr (std::is_base_of_v<service_hooks, T>)
      made.as_service = [](unit& object) -> service_hooks* { return static_cast<T*>(&object); };
    made.read_settings = [](const codec::reader& table) -> std::shared_ptr<const void> {
      auto settings = std::make_shared<settings_type>();
      if (table.has("settings"))
        codec::decode(table["settings"], *settings);
      else if constexpr (codec::described_struct<settings_type>)
        codec::decode_members(table["settings"], *settings);
      return settings;
    };
    made.validate = [](const void* settings) {
      T::validate(*static_cast<const settings_type*>(settings));
    };
    made.outline_settings = [](const void* settings) {
      return settings != nullptr ? codec::outline_of(*static_cast<const settings_type*>(settings))
                                 : codec::outline_of(settings_type{});
    };
    made.has_ready_hook =
        !requires { requires std::is_same_v<decltype(&T::ready), decltype(&unit::ready)>; };
    made.has_shutdown_hook =
        !requires { requires std::is_same_v<decltype(&T::shutdown), decltype(&unit::shutdown)>; };
    made.has_command =
        !requires { requires std::is_same_v<decltype(&T::command), decltype(&unit::command)>; };
    return made;
  }
};

using unit_type_map = std::map<std::string, std::shared_ptr<const unit_type>, std::less<>>;

} // namespace troupe
