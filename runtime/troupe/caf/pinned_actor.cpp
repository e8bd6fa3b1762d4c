#include "troupe/caf/pinned_actor.hpp"

#include <boost/core/demangle.hpp>
#include <caf/detail/default_invoke_result_visitor.hpp>
#include <caf/detail/scope_guard.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>
#include <fmt/format.h>

namespace troupe {
namespace {

using finish_atom = caf::atom_constant<caf::atom("tr.finish")>;
using catch_up_atom = caf::atom_constant<caf::atom("tr.catchup")>;

/// An actor yields its loop after this many messages.
constexpr std::size_t messages_per_turn = 64;

/// The types in a message. Its values may be secret.
std::string describe(const caf::type_erased_tuple& content, const caf::actor_system& system) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < content.size(); ++i) {
    const auto [number, info] = content.type(i);
    if (content.match_element<caf::atom_value>(i))
      names.push_back(fmt::format("'{}'", to_string(content.get_as<caf::atom_value>(i))));
    else if (number == 0 && info != nullptr)
      names.push_back(boost::core::demangle(info->name()));
    else
      names.push_back(system.types().portable_name(number, info));
  }
  return fmt::format("({})", fmt::join(names, ", "));
}

} // namespace

pinned_actor::loop_executor::loop_executor(pinned_actor& owner, std::shared_ptr<loop> home)
    : caf::execution_unit(&owner.home_system()), owner(owner), home(std::move(home)) {}

void pinned_actor::loop_executor::exec_later(caf::resumable* job) {
  if (job != &owner) {
    system().scheduler().enqueue(job);
    return;
  }
  // CAF has counted a reference for the queue.
  home->post([this, reference = caf::strong_actor_ptr{owner.ctrl(), false}]() mutable {
    if (owner.resume(this, messages_per_turn) == resume_later) {
      reference.release();
      exec_later(&owner);
    }
  });
}

pinned_actor::pinned_actor(caf::actor_config& config, std::shared_ptr<loop> home, logger log)
    : caf::event_based_actor(config), executor_(*this, std::move(home)), log_(std::move(log)) {
  set_default_handler([this](scheduled_actor*, caf::message_view&) -> caf::result<caf::message> {
    unexpected(*current_mailbox_element());
    return caf::delegated<caf::message>{};
  });
  set_error_handler([this](scheduled_actor*, caf::error& failure) {
    log_.fault("a message", std::make_exception_ptr(from_caf(failure)));
  });
  set_down_handler([](scheduled_actor*, caf::down_msg&) {});
}

void pinned_actor::enqueue(caf::mailbox_element_ptr element, caf::execution_unit* /*sender*/) {
  caf::event_based_actor::enqueue(std::move(element), &executor_);
}

void pinned_actor::launch(caf::execution_unit* /*spawner*/, bool lazy, bool hide) {
  context(&executor_);
  caf::event_based_actor::launch(&executor_, lazy, hide);
}

task<caf::message> pinned_actor::ask(caf::actor target, caf::message content, time_point deadline) {
  if (!target || getf(is_shutting_down_flag))
    throw unavailable("the actor has ended");
  const auto keep = handle();
  const auto id = new_request_id(caf::message_priority::normal);
  const auto key = id.request_id().integer_value();
  pending_ask pending;
  asks_.emplace(key, &pending);
  const auto forget = caf::detail::make_scope_guard([&] { asks_.erase(key); });
  target->enqueue(caf::make_mailbox_element(ctrl(), id, {}, std::move(content)), &executor_);

  co_await pending.answered.wait(deadline);
  if (!pending.reply)
    throw timed_out("the actor did not answer in time");
  if (pending.reply->match_elements<caf::error>())
    throw from_caf(pending.reply->get_as<caf::error>(0));
  co_return std::move(*pending.reply);
}

task<> pinned_actor::catch_up() {
  co_await ask(handle(), caf::make_message(catch_up_atom::value));
}

bool pinned_actor::is_own(const caf::mailbox_element& element) const {
  return element.sender == ctrl() && (element.content().match_elements<catch_up_atom>() ||
                                      element.content().match_elements<finish_atom, caf::error>());
}

void pinned_actor::finish(caf::error reason) {
  send(handle(), finish_atom::value, std::move(reason));
}

std::shared_ptr<scope> pinned_actor::make_scope() const {
  return log_.make_scope(home(), log_.unit());
}

template <class Handle>
void pinned_actor::contain(caf::mailbox_element& element, Handle handle) {
  auto* outer = std::exchange(current_element_, &element);
  try {
    handle();
  } catch (...) {
    log_.fault("a message handler", std::current_exception());
    refuse(element, to_public_error(std::current_exception()));
  }
  current_element_ = outer;
}

caf::invoke_message_result pinned_actor::consume(caf::mailbox_element& element) {
  current_element_ = &element;
  if (element.mid.is_response())
    take_reply(element);
  else if (!is_own(element))
    contain(element, [&] { receive(element); });
  else if (element.mid.is_request())
    make_response_promise().deliver(caf::unit);
  else
    quit(element.content().get_as<caf::error>(1));
  return caf::invoke_message_result::consumed;
}

void pinned_actor::receive(caf::mailbox_element& element) {
  // Not an exit handler, since CAF bypasses that for `kill`.
  if (element.content().match_elements<caf::exit_msg>())
    on_exit_message(element.content().get_as<caf::exit_msg>(0).reason);
  else
    caf::event_based_actor::consume(element);
}

void pinned_actor::receive_with(caf::behavior& handlers, caf::mailbox_element& element) {
  contain(element, [&] {
    caf::detail::default_invoke_result_visitor<caf::scheduled_actor> replier{this};
    if (handlers(replier, element.content()) != caf::match_case::match)
      unexpected(element);
  });
}

void pinned_actor::refuse(caf::mailbox_element& element, const error& reason) {
  if (!element.mid.is_request() || element.mid.is_answered() || !element.sender)
    return;
  element.sender->enqueue(ctrl(), element.mid.response_id(), caf::make_message(to_caf(reason)),
                          nullptr);
  element.mid.mark_as_answered();
}

void pinned_actor::take_reply(caf::mailbox_element& element) {
  const auto found = asks_.find(element.mid.request_id().integer_value());
  if (found == asks_.end())
    return; // It came after its deadline.
  found->second->reply = element.move_content_to_message();
  found->second->answered.notify();
}

void pinned_actor::unexpected(caf::mailbox_element& element) {
  const auto reason =
      internal("no handler for the message " + describe(element.content(), system()));
  log_.fault("a message", std::make_exception_ptr(reason));
  refuse(element, reason);
}

void pinned_actor::on_exit() {
  for (const auto& [key, pending] : asks_) {
    pending->reply = caf::make_message(to_caf(unavailable("the asking actor has ended")));
    pending->answered.notify();
  }
  on_finish();
}

thread_reference_guard::thread_reference_guard()
    : had_reference_(caf::logger::current_logger() != nullptr) {}

thread_reference_guard::~thread_reference_guard() {
  if (!had_reference_)
    caf::logger::set_current_actor_system(nullptr);
}

} // namespace troupe
