#include "troupe/unit/unit_actor.hpp"

#include "troupe/unit/instance.hpp"

namespace troupe {
namespace {

class unit_actor final : public pinned_actor {
public:
  unit_actor(caf::actor_config& config, std::shared_ptr<loop> home, placement place)
      : pinned_actor(config, std::move(home),
                     place.app->log.about(place.spec->name, place.index)
                         .counting_faults({place.vitals, &place.vitals->faults})),
        root_(place.root.id()), max_asks_(place.spec->max_asks), vitals_(place.vitals),
        place_(std::move(place)) {}

  const char* name() const override { return "troupe.unit"; }

  void enqueue(caf::mailbox_element_ptr element, caf::execution_unit* sender) override {
    if (element->mid.is_request() && is_for_user(*element) &&
        vitals_->waiting_asks.fetch_add(1, std::memory_order_relaxed) >= max_asks_) {
      vitals_->waiting_asks.fetch_sub(1, std::memory_order_relaxed);
      refuse(*element, overloaded("overloaded: too many asks are waiting"));
      return;
    }
    pinned_actor::enqueue(std::move(element), sender);
  }

private:
  caf::behavior make_behavior() override {
    seat_ = std::make_shared<seat>(*this, std::move(place_));
    set_down_handler([this](const caf::down_msg& down) {
      if (instance_)
        instance_->on_block_down(down);
    });
    return {
        [this](const msg::prepare&) { prepare(); },
        [this](const msg::begin& order) {
          if (instance_)
            instance_->begin(order);
        },
        [this](const msg::resettle& order) {
          seat_->settings = order.settings;
          if (instance_)
            instance_->take_settings();
        },
        [this](const msg::retire& order) { retire(order); },
    };
  }

  bool is_for_user(const caf::mailbox_element& element) const {
    const auto& content = element.content();
    return !(element.sender && element.sender->id() == root_) && !is_own(element) &&
           !content.match_elements<caf::down_msg>() && !content.match_elements<caf::exit_msg>() &&
           !content.match_elements<caf::error>();
  }

  void receive(caf::mailbox_element& element) override {
    if (is_for_user(element))
      seat_->inbox.take(element);
    else
      pinned_actor::receive(element);
  }

  void on_exit_message(const caf::error& reason) override {
    if (reason && instance_ && !instance_->is_stopping())
      instance_->fail(internal("its actor was told to exit: " + system().render(reason)));
  }

  void prepare() {
    seat_->life.renew();
    seat_->budget.reset();
    instance_ = std::make_unique<instance>(seat_, [this] { on_stopped(); });
    instance_->prepare();
  }

  void retire(const msg::retire& order) {
    const bool first = !std::exchange(seat_->retiring, true);
    if (first && !instance_)
      seat_->budget.reset();
    if (first)
      seat_->cycle = order.cycle;
    seat_->budget.open(order.start, order.deadline);
    // A ready instance keeps its port open until its Blocks have ended.
    if (first && seat_->server && seat_->life.current() != state::ready)
      seat_->server->close();
    if (instance_)
      instance_->retire(order.reason);
    else if (first)
      leave();
  }

  void on_stopped() {
    if (instance_->has_abandoned())
      keep_forever(std::move(instance_));
    instance_.reset();
    if (seat_->retiring)
      leave();
  }

  /// Answers what has been waiting for an instance that will not come, and ends the actor.
  void leave() {
    seat_->inbox.close();
    seat_->cycle.reset();
    if (seat_->server)
      seat_->server->shut_door();
    const auto drain = [place = seat_.get()]() -> task<> {
      co_await place->budget.until([place] { return !place->server || place->server->drained(); },
                                   mark::release);
      if (place->server)
        place->server->drop_connections();
      place->server.reset();
    };
    seat_->sequences.spawn("closing connections", drain, [this](const auto&) { finish(); });
  }

  void on_finish() override { seat_.reset(); }

  caf::actor_id root_;
  std::size_t max_asks_;
  vitals_ptr vitals_;
  /// Moves into the seat, which is made on the loop.
  placement place_;
  std::shared_ptr<seat> seat_;
  std::unique_ptr<instance> instance_;
};

} // namespace

caf::actor spawn_unit(caf::actor_system& system, loop& home, placement place) {
  return spawn_pinned<unit_actor>(system, home, std::move(place));
}

} // namespace troupe
