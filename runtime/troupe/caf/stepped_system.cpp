#include "troupe/caf/stepped_system.hpp"

#include <caf/scheduler/test_coordinator.hpp>

namespace troupe {
namespace {

class plain_actors final : public simulation::runner {
public:
  plain_actors(const simulation& clock, caf::scheduler::test_coordinator& scheduler)
      : clock_(clock), scheduler_(scheduler) {}

  time_point due() const override {
    auto& timeouts = scheduler_.clock();
    timeouts.current_time = clock_.now();
    if (scheduler_.has_job())
      return clock_.now();
    return timeouts.has_pending_timeout() ? timeouts.schedule().begin()->first : never;
  }

  void step() override {
    if (!scheduler_.try_run_once())
      scheduler_.trigger_timeout();
  }

private:
  const simulation& clock_;
  caf::scheduler::test_coordinator& scheduler_;
};

} // namespace

stepped_system::stepped_system(simulation& clock)
    : system_(config_.set("scheduler.policy", caf::atom("testing"))) {
  clock.add(std::make_unique<plain_actors>(
      clock, dynamic_cast<caf::scheduler::test_coordinator&>(system_.scheduler())));
}

} // namespace troupe
