#include "support/live.hpp"

#include "../../sample/every_part.hpp"

namespace troupe::test {
namespace {

class live_unit : public worker<> {
public:
  explicit live_unit(const std::function<task<>(troupe::env&)>* work) : work_(work) {}
  task<> startup(troupe::env& env) override { return (*work_)(env); }

private:
  const std::function<task<>(troupe::env&)>* work_;
};

} // namespace

bool has_servers() {
  return std::getenv("TROUPE_TEST_redis") != nullptr;
}

std::string server_url(std::string_view name) {
  const char* url = std::getenv(fmt::format("TROUPE_TEST_{}", name).c_str());
  return url != nullptr ? url : "";
}

void run_live(const std::string& table, const std::function<task<>(env&)>& work, int instances) {
  std::string log;
  app live;
  live.log_to([&](const log_record& record) { log += record.message + "\n"; });
  use_every_part(live).add<live_unit>("live", &work);
  const auto failure = thrown_by([&] {
    live.start(config::text(fmt::format("runtime.threads = 2\n"
                                        "workers.live = {{instances = {}, start_timeout = '60s'}}\n"
                                        "[components.it]\n{}",
                                        instances, table)));
  });
  const auto ended = live.stop();
  INFO(log);
  CHECK(failure == "nothing");
  CHECK(ended.status == exit_status::clean);
}

task<> at_once(int count, std::function<task<>(int)> work) {
  condition changed;
  task_group running{fiber::of(co_await boost::asio::this_coro::executor), changed};
  std::exception_ptr first;
  for (int i = 0; i < count; ++i)
    running.spawn(
        "a caller", [&work, i] { return work(i); },
        [&](const std::exception_ptr& failure) { first = first ? first : failure; });
  co_await running.join();
  if (first)
    std::rethrow_exception(first);
}

task<bool> cancel_after(duration span, task_function work) {
  condition changed;
  task_group running{fiber::of(co_await boost::asio::this_coro::executor), changed};
  std::exception_ptr thrown;
  running.spawn("a caller", std::move(work), [&](const auto& failure) { thrown = failure; });
  co_await sleep(span);
  co_await running.end_by(never);
  if (thrown && !is_cancellation(thrown))
    std::rethrow_exception(thrown);
  co_return thrown != nullptr;
}

std::string describe(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const sql_error& thrown) {
    constexpr std::string_view causes[] = {"constraint", "busy", "other"};
    return fmt::format("{}: {}", causes[static_cast<int>(thrown.why())], thrown.what());
  } catch (const error& thrown) {
    return fmt::format("{}: {}", thrown.code(), thrown.message());
  } catch (...) {
    return to_error(failure).message();
  }
}

task<> eventually(std::function<task<bool>()> holds) {
  const auto limit = loop::here().now() + 20s;
  while (!co_await holds()) {
    if (loop::here().now() > limit)
      throw timed_out("a condition did not come true");
    co_await sleep(5ms);
  }
}

} // namespace troupe::test
