#include "troupe/root/membership.hpp"

#include "troupe/core/handoff.hpp"

#include <boost/asio/ip/host_name.hpp>

#include <unistd.h>

namespace troupe {
namespace {

constexpr duration telling_delay = std::chrono::milliseconds{200};
constexpr std::string_view discovery_name = "discovery";

discovery::node_record describe_node(const app_context& app, timestamp started) {
  discovery::node_record record;
  record.host = boost::asio::ip::host_name();
  record.pid = getpid();
  record.started = started;
  if (const auto address = app.directory.bound(unit_spec::node_name, protocol::http))
    record.address = address->text();
  for (const auto& each : app.board.units()) {
    if (each.kind != unit_kind::service && each.kind != unit_kind::worker)
      continue;
    if (each.instance == 0 && record.units.size() == discovery::node_record::max_units)
      break;
    if (each.instance == 0)
      record.units.push_back({each.name, std::string{name_of(each.kind)}, 0, 0, {}});
    auto& unit = record.units.back();
    ++unit.instances;
    unit.ready += each.state == state::ready ? 1 : 0;
    if (each.instance == 0 || each.state != state::ready)
      unit.state = name_of(each.state);
  }
  return record;
}

} // namespace

membership::membership(loop& control, std::shared_ptr<app_context> app, const plan& layout)
    : control_(control), app_(std::move(app)),
      telling_(control, [this] { app_->cluster->note_change(); }) {
  const auto started = std::chrono::floor<timestamp::duration>(app_->host->wall());
  app_->cluster = std::make_shared<discovery::cluster>(
      fmt::format("{:016x}", control.random()), app_->log.about(std::string{discovery_name}),
      [&context = *app_, started] { return describe_node(context, started); });
  app_->providers = std::make_shared<discovery::providers>(app_->cluster, layout.providers,
                                                           app_->log, app_->metrics);
}

void membership::join(const discovery::options& options,
                      unique_function<void(const result<>&)> on_outcome) {
  has_store_ = static_cast<bool>(options.make_store);
  if (!has_store_) {
    on_outcome({});
    return;
  }
  const readiness::subject connecting{readiness::source::app, std::string{discovery_name}};
  app_->readiness.set(connecting, "discovery is not connected");
  on_outcome_ = [this, connecting, on_outcome = std::move(on_outcome)](const result<>& outcome) {
    if (outcome)
      app_->readiness.clear(connecting);
    on_outcome(outcome);
  };
  app_->cluster->connect(
      app_->loops.discovery(), options,
      [self = self_, control = control_.shared_from_this()](const result<>& outcome) {
        control->post([self, outcome] {
          if (*self != nullptr)
            (*self)->on_outcome_(outcome);
        });
      });
}

void membership::note_transition() {
  if (has_store_)
    telling_.set_by(control_.now() + telling_delay);
}

task<> membership::disconnect(time_point deadline) {
  if (!std::exchange(has_store_, false))
    co_return;
  const handoff<bool> left;
  app_->cluster->disconnect(deadline, [left] { left.give(true); });
  // Its loop runs no code of the users', so its own deadline holds.
  co_await left.take();
}

} // namespace troupe
