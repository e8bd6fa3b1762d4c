#include "fuzz/targets.hpp"
#include "support/checks.hpp"
#include <troupe/config/files.hpp>

namespace troupe::test {
namespace {

TEST_SUITE_BEGIN("fuzz");

TEST_CASE("the fuzzers' first inputs, and all that they have found, pass their checks") {
  for (const auto& [name, run] : fuzz::targets) {
    const auto folder = std::filesystem::path{TROUPE_TEST_FOLDER} / "fuzz/corpus" / name;
    REQUIRE(!std::filesystem::is_empty(folder));
    for (const auto& file : std::filesystem::directory_iterator{folder}) {
      INFO(file.path());
      CHECK_NOTHROW(run(read_config_file(file)));
    }
  }
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
