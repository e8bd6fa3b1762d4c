// libFuzzer's entry. $TROUPE_FUZZ names the target.

#include "targets.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace troupe::fuzz;
  static const auto run = [] {
    const char* name = std::getenv("TROUPE_FUZZ");
    const auto* found = std::ranges::find(targets, name != nullptr ? name : "", &target::name);
    expect(found != std::end(targets), "TROUPE_FUZZ names no target");
    return found->run;
  }();
  run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
