#include "troupe/core/backoff.hpp"
#include "troupe/lifecycle/names.hpp"
#include "troupe/unit/instance.hpp"

namespace troupe {
namespace {

using namespace std::chrono_literals;

constexpr metric_definition slots_metric{metric_kind::counter, "troupe_cron_slots_total",
                                         "Slots of cron jobs, by what became of them."};
/// Timers do not follow the calendar's clock, which may be set.
constexpr duration longest_nap = 10s;
constexpr duration claiming_time = 30s;
constexpr std::size_t most_counted = 10'000;

class cron_job final : public job_runner::recurring {
public:
  cron_job(instance& owner, std::string name, cron_schedule schedule, cron_scope scope,
           unique_function<task<>(cron_slot)> work)
      : owner_(owner), name_(std::move(name)), schedule_(std::move(schedule)),
        scope_(std::move(scope)), work_(std::move(work)), alarm_(home(), [this] { wake(); }) {
    for (const auto* outcome : {"ran", "failed", "elsewhere", "missed", "unclaimable"})
      count(outcome, 0);
  }

  std::string_view name() const noexcept override { return name_; }

  void start() override {
    first_ = due_ = schedule_.next_after(std::chrono::floor<std::chrono::seconds>(wall()));
    wake();
  }

  void stop() noexcept override { alarm_.cancel(); }

private:
  loop& home() const { return owner_.seat().actor.home(); }
  timestamp wall() const { return std::chrono::floor<timestamp::duration>(home().host().wall()); }
  const logger& log() const { return owner_.seat().actor.log(); }

  /// Of the slots that are due, only the last runs.
  void wake() {
    const auto now = wall();
    const auto first = due_;
    std::size_t passed = 0;
    auto last = due_;
    for (; due_ <= now && passed < most_counted; ++passed)
      last = std::exchange(due_, schedule_.next_after(due_));
    const bool runs = passed > 0 && due_ > now && owner_.jobs().may_begin();
    due_ = due_ > now ? due_ : schedule_.next_after(std::chrono::floor<std::chrono::seconds>(now));
    alarm_.set(home().now() + std::min<duration>(due_ - now, longest_nap));
    miss(first, passed - (runs ? 1 : 0), "the process was held up, or the clock was set");
    if (runs && std::exchange(busy_, true))
      miss(last, 1, "its last run has not ended");
    else if (runs)
      owner_.jobs().running().spawn(
          "a cron job", [this, last] { return run(last); },
          [this](const std::exception_ptr& failure) { on_ended(failure); });
  }

  task<> run(cron_slot slot) {
    if (scope_.claim && !co_await claim(slot))
      co_return;
    if (!owner_.jobs().may_begin())
      co_return miss(slot, 1, "its unit ceased to lead while the slot was being claimed");
    co_await work_(slot);
    count("ran");
  }

  void on_ended(const std::exception_ptr& failure) {
    busy_ = false;
    if (!failure)
      return;
    count("failed");
    if (!(owner_.is_stopping() && is_cancellation(failure)))
      log().fault("the cron job " + name_, failure);
  }

  task<bool> claim(cron_slot slot) {
    const auto limit = home().now() + claiming_time;
    for (backoff delays;;) {
      try {
        const auto verdict =
            co_await scope_.claim(fmt::format("{}/{}", owner_.env().name(), name_), slot);
        if (!verdict.won)
          count("elsewhere");
        else if (verdict.previous)
          note_downtime(*verdict.previous);
        co_return verdict.won;
      } catch (const std::exception&) {
        // Asking again could not tell our own claim from another's.
        const auto cause = to_error(std::current_exception());
        if (cause.kind() == error_kind::outcome_unknown || home().now() >= limit ||
            owner_.is_stopping()) {
          count("unclaimable");
          log().error({{"event", "cron_unclaimable"}, {"job", name_}, {"slot", text_of(slot)}},
                      "the cron job {} is not run, since its slot cannot be claimed: {}", name_,
                      cause.message());
          co_return false;
        }
      }
      co_await sleep(std::min<duration>(delays.failed(home()), 1s));
    }
  }

  /// Counts the slots that nobody claimed before this job was started.
  void note_downtime(cron_slot claimed) {
    const auto first = schedule_.next_after(claimed);
    std::size_t passed = 0;
    for (auto slot = first; slot < first_ && passed < most_counted; ++passed)
      slot = schedule_.next_after(slot);
    miss(first, passed, "no process claimed it");
  }

  void miss(cron_slot first, std::size_t slots, std::string_view why) const {
    if (slots == 0)
      return;
    count("missed", slots);
    log().warn(
        {{"event", "cron_missed"}, {"job", name_}, {"slot", text_of(first)}, {"slots", slots}},
        "the cron job {} has missed {} slot(s): {}", name_, slots, why);
  }

  void count(std::string_view outcome, std::size_t slots = 1) const {
    const metric_label labels[] = {{"cron", name_}, {"outcome", outcome}};
    owner_.seat()
        .app->metrics.cell(slots_metric, {owner_.env().name()}, labels)
        .cell->add(static_cast<double>(slots));
  }

  static std::string text_of(timestamp slot) { return format_time(slot); }

  instance& owner_;
  std::string name_;
  cron_schedule schedule_;
  cron_scope scope_;
  unique_function<task<>(cron_slot)> work_;
  timer alarm_;
  cron_slot first_;
  cron_slot due_;
  bool busy_ = false;
};

} // namespace

// Here, so that a program with no cron job links no time zone library.
void env::add_cron(std::string name, cron_schedule schedule, cron_scope scope,
                   unique_function<task<>(cron_slot)> work) {
  check_name("the cron job", name);
  if (index() == 0)
    owner().jobs().add_recurring(std::make_unique<cron_job>(
        owner_, std::move(name), std::move(schedule), std::move(scope), std::move(work)));
}

} // namespace troupe
