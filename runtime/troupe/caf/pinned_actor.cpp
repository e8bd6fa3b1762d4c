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

pinned_actor::pinned_actor(caf::actor_config& config, std::shared_ptr<loop> home, logger log)
    : caf::event_based_actor(config), home_(std::move(home)), log_(std::move(log)) {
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
  // It overtakes nothing, and only wakes a task for a later turn.
  if (element->mid.is_response() && loop::current() == home_.get() && messages_.is_asleep())
    take_reply(std::move(element));
  else if (messages_.push(std::move(element)))
    schedule();
}

void pinned_actor::launch(caf::execution_unit* /*spawner*/, bool /*lazy*/, bool /*hide*/) {
  // Through this, what the actor sends to a plain one goes to CAF's scheduler.
  context(home_system().dummy_execution_unit());
}

void pinned_actor::schedule() {
  home_->post([this, keep = caf::strong_actor_ptr{ctrl()}] {
    if (resume(nullptr, messages_per_turn) == resume_later)
      schedule();
  });
}

caf::resumable::resume_result pinned_actor::resume(caf::execution_unit* /*unused*/,
                                                   std::size_t most) {
  if (!getf(is_initialized_flag))
    initialize();
  messages_.fetch();
  for (; most > 0; --most) {
    if (auto element = messages_.pop())
      take(std::move(element));
    else if (messages_.try_sleep())
      return awaiting_message;
    if (getf(is_shutting_down_flag) && finalize())
      return done;
  }
  return resume_later;
}

bool pinned_actor::cleanup(caf::error&& reason, caf::execution_unit* host) {
  messages_.close();
  // The classes in between wake CAF's clock, to cancel timeouts that this actor never sets.
  // NOLINTNEXTLINE(bugprone-parent-virtual-call)
  return caf::monitorable_actor::cleanup(std::move(reason), host);
}

task<> pinned_actor::catch_up() {
  return ask(handle(), catch_up_atom::value);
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

void pinned_actor::take(caf::mailbox_element_ptr element) {
  current_element_ = element.get();
  if (element->mid.is_response())
    take_reply(std::move(element));
  else if (!is_own(*element))
    contain(*element, [&] { receive(*element); });
  else if (element->mid.is_request())
    make_response_promise().deliver(caf::unit);
  else
    quit(element->content().get_as<caf::error>(1));
  current_element_ = nullptr;
}

void pinned_actor::receive(caf::mailbox_element& element) {
  // Not an exit handler, since CAF bypasses that for `kill`.
  if (element.content().type_token() == caf::make_type_token<caf::exit_msg>())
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

bool pinned_actor::can_answer() const noexcept {
  const auto& request = *current_element_;
  return request.mid.is_request() && !request.mid.is_answered() && request.sender &&
         request.stages.empty();
}

void pinned_actor::answer(caf::mailbox_element_ptr reply) {
  auto& request = *current_element_;
  auto* asker = request.sender->get();
  reply->mid = request.mid.response_id();
  request.mid.mark_as_answered();
  // One of our kind does not look at the sender. If it gets its own reference back instead, no
  // count is written by two cores.
  reply->sender = typeid(*asker) == typeid(*this) ? std::move(request.sender) : ctrl();
  asker->enqueue(std::move(reply), nullptr);
}

void pinned_actor::refuse(caf::mailbox_element& element, const error& reason) {
  if (!element.mid.is_request() || element.mid.is_answered() || !element.sender)
    return;
  element.sender->enqueue(ctrl(), element.mid.response_id(), caf::make_message(to_caf(reason)),
                          nullptr);
  element.mid.mark_as_answered();
}

void pinned_actor::take_reply(caf::mailbox_element_ptr element) {
  const auto found = asks_.find(element->mid.request_id().integer_value());
  if (found == asks_.end())
    return; // It came after its deadline.
  element->sender = nullptr;
  found->reply_ = std::move(element);
  found->answered.notify();
}

void pinned_actor::unexpected(caf::mailbox_element& element) {
  const auto reason =
      internal("no handler for the message " + describe(element.content(), system()));
  log_.fault("a message", std::make_exception_ptr(reason));
  refuse(element, reason);
}

void pinned_actor::on_exit() {
  for (auto& pending : asks_) {
    pending.reply_ = make_element(to_caf(unavailable("the asking actor has ended")));
    pending.answered.notify();
  }
  asks_.clear();
  on_finish();
}

thread_reference_guard::thread_reference_guard()
    : had_reference_(caf::logger::current_logger() != nullptr) {}

thread_reference_guard::~thread_reference_guard() {
  if (!had_reference_)
    caf::logger::set_current_actor_system(nullptr);
}

} // namespace troupe
