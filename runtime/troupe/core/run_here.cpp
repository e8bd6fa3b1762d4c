#include "troupe/core/run_here.hpp"

#include "troupe/core/fiber.hpp"
#include "troupe/core/thread_platform.hpp"

namespace troupe {

void run_here(task_function work) {
  thread_platform host;
  std::exception_ptr failure;
  std::shared_ptr<loop> home;
  const auto end = [&](const std::exception_ptr& thrown) {
    failure = thrown;
    home->close();
  };
  home = std::make_shared<loop>(host, "main", end);
  home->post([&] {
    const auto whole =
        std::make_shared<scope>(*home, "main", [&](auto, const auto& thrown) { end(thrown); });
    fiber_ptr{new fiber{whole, "a task"}}->start(std::move(work), end);
  });
  thread_platform::turn(*home);
  if (failure)
    std::rethrow_exception(failure);
}

} // namespace troupe
