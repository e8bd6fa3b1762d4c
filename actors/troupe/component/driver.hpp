#pragma once

#include "troupe/core/component.hpp"

#include <functional>
#include <map>
#include <memory>

namespace troupe {

/// Makes the components of one URL scheme.
struct driver {
  /// Throws if the config cannot work. May be null.
  void (*check)(const component_config&) = nullptr;
  std::function<std::unique_ptr<component>(const component_config&)> make;

  /// Each object is made as `T{config, args...}`, from copies of `args`.
  template <class T, class... Args>
  static driver of(Args... args) {
    static_assert(std::is_base_of_v<component, T>, "a driver derives from troupe::component");
    static_assert(
        std::is_constructible_v<T, const component_config&, Args...>,
        "a driver's constructor takes a troupe::component_config, then the arguments of use<>()");
    driver made;
    if constexpr (requires { made.check = &T::check; })
      made.check = &T::check;
    made.make = [args...](const component_config& config) {
      return std::make_unique<T>(config, Args(args)...);
    };
    return made;
  }
};

/// Drivers by scheme, in lower case.
using driver_map = std::map<std::string, driver, std::less<>>;

} // namespace troupe
