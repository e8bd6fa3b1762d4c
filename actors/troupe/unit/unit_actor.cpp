#include "troupe/unit/unit_actor.hpp"

#include "troupe/unit/instance.hpp"

namespace troupe {
namespace {

class unit_actor final : public pinned_actor, private instance::keeper {
public:
  unit_actor(caf::actor_config& config, std::shared_ptr<loop> home,
             std::shared_ptr<const placement> place, std::size_t index)
      : pinned_actor(config, std::move(home), place->app->log),
        root_(caf::actor_cast<caf::actor_control_block*>(place->root)),
        max_asks_(place->spec->max_asks), vitals_(&(*place->all_vitals)[index]),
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
  /// Here rather than in the constructor, which runs on the root's loop. It returns none: a
  /// behavior for each of many instances would take a tenth of their memory.
  caf::behavior make_behavior() override {
    const auto place = std::exchange(place_, nullptr);
    const auto index = static_cast<std::size_t>(vitals_ - place->all_vitals->data());
    set_log(place->app->log.about(place->spec->name, index)
                .counting_faults({place->all_vitals, &vitals_->faults}));
    seat_ = std::make_shared<seat>(*this, *place, index);
    return {};
  }

  bool is_from_root(const caf::mailbox_element& element) const { return element.sender == root_; }

  bool is_for_user(const caf::mailbox_element& element) const {
    if (is_from_root(element) || is_own(element))
      return false;
    const auto types = element.content().type_token();
    return types != caf::make_type_token<caf::down_msg>() &&
           types != caf::make_type_token<caf::exit_msg>() &&
           types != caf::make_type_token<caf::error>();
  }

  void receive(caf::mailbox_element& element) override {
    const auto& content = element.content();
    if (is_for_user(element))
      seat_->inbox.take(element);
    else if (is_from_root(element))
      obey(content);
    else if (!content.match_elements<caf::down_msg>())
      pinned_actor::receive(element);
    else if (instance_)
      instance_->on_block_down(content.get_as<caf::down_msg>(0));
  }

  void obey(const caf::type_erased_tuple& order) {
    const auto* type = order.type(0).second;
    if (*type == typeid(msg::prepare)) {
      prepare(order.get_as<msg::prepare>(0));
    } else if (*type == typeid(msg::retire)) {
      retire(order.get_as<msg::retire>(0));
    } else if (*type == typeid(msg::resettle)) {
      seat_->settings = order.get_as<msg::resettle>(0).settings;
      if (instance_)
        instance_->take_settings();
    } else if (*type == typeid(msg::begin) && instance_) {
      instance_->begin(order.get_as<msg::begin>(0));
    }
  }

  void on_exit_message(const caf::error& reason) override {
    if (reason && instance_ && !instance_->is_stopping())
      instance_->fail(internal("its actor was told to exit: " + system().render(reason)));
  }

  void prepare(const msg::prepare& order) {
    seat_->life.renew();
    seat_->budget.reset();
    instance_ = std::make_unique<instance>(seat_, static_cast<keeper&>(*this));
    instance_->prepare();
    if (order.then)
      instance_->begin(*order.then);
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

  void on_stopped() override {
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
    if (!seat_->server) {
      finish();
      return;
    }
    const auto drain = [place = seat_.get()]() -> task<> {
      co_await place->budget.until([place] { return place->server->drained(); }, mark::release);
      place->server->drop_connections();
      place->server.reset();
    };
    const fiber_ptr closing{new fiber{make_scope(), "closing connections"}};
    closing->start(drain, [this](const auto&) { finish(); });
  }

  void on_finish() override { seat_.reset(); }

  /// Only its address is used.
  const caf::actor_control_block* root_;
  std::size_t max_asks_;
  /// The logger keeps them.
  vitals* vitals_;
  /// For the seat, which is made on the loop; null from then on.
  std::shared_ptr<const placement> place_;
  std::shared_ptr<seat> seat_;
  std::unique_ptr<instance> instance_;
};

} // namespace

caf::actor spawn_unit(caf::actor_system& system, loop& home, std::shared_ptr<const placement> place,
                      std::size_t index) {
  return spawn_pinned<unit_actor>(system, home, std::move(place), index);
}

} // namespace troupe
