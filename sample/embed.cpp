// Runs Troupe inside an application's own actor system. One of the application's actors watches the
// transitions, and the application talks to a unit as to any other actor.

#include <troupe/messages.hpp>
#include <troupe/troupe.hpp>

#include <caf/all.hpp>

namespace {

class counter : public troupe::worker<> {
public:
  void messages(troupe::mailbox& inbox) override {
    inbox.on([this](caf::add_atom, int amount) { return total_ += amount; });
  }

private:
  int total_ = 0;
};

caf::behavior watcher(caf::event_based_actor* self, const caf::actor& monitor) {
  self->monitor(monitor);
  self->set_down_handler([self](const caf::down_msg&) { self->quit(); });
  return {[](const troupe::transition& t) {
    fmt::print("{}: {} -> {}\n", t.unit, troupe::name_of(t.from), troupe::name_of(t.to));
  }};
}

} // namespace

int main() {
  caf::actor_system_config config;
  caf::actor_system system{config};

  troupe::app app{system};
  app.add<counter>("counter");
  app.subscribe(system.spawn(watcher, app.monitor()));
  app.start(troupe::config::text("log.level = 'warn'\n[workers.counter]"));
  app.install("second", troupe::config::text("type = 'counter'"));

  caf::scoped_actor self{system};
  self->request(app.actor_of("second"), std::chrono::seconds{1}, caf::add_atom::value, 42)
      .receive([](int total) { fmt::print("the total is {}\n", total); },
               [&](const caf::error& failure) { fmt::print("{}\n", system.render(failure)); });

  return app.stop("done").exit_code();
}
