#include "world.hpp"

#include <algorithm>

namespace troupe::property {
namespace {

/// As the manual has them, and on purpose not from the runtime's own table.
constexpr std::string_view manual_moves[] = {
    "init pending", "pending ready",  "ready stopping", "stopping stopped", "pending error",
    "ready error",  "error stopping", "init stopping",  "pending stopping"};

class judge {
public:
  explicit judge(const world& played)
      : world_(played), moves_(played.stage.transitions), broken_(played.complaints) {}

  std::vector<std::string> verdict() && {
    check_transitions();
    for (const auto& each : world_.lives)
      check_hooks(each);
    check_connections();
    check_node();
    check_deadline();
    check_answers();
    check_needs();
    if (world_.is_calm && world_.ended->status != exit_status::clean)
      fail("calm", "it ends with {}", fmt::join(world_.ended->problems, "; "));
    return std::move(broken_);
  }

private:
  template <class... Args>
  void fail(std::string_view guarantee, fmt::format_string<Args...> detail, Args&&... args) {
    broken_.push_back(
        fmt::format("{}: {}", guarantee, fmt::format(detail, std::forward<Args>(args)...)));
  }

  /// Whether the outcome owns up to a problem with all of these words in it.
  bool admits(std::initializer_list<std::string_view> words) const {
    return std::ranges::any_of(world_.ended->problems, [&](const auto& problem) {
      return std::ranges::all_of(words, [&](auto word) { return problem.contains(word); });
    });
  }

  /// The position in the log at which the life was declared stopped, and whether it had been ready.
  std::pair<std::size_t, bool> end_of(const life& one) const {
    const auto& log = world_.stage.log;
    bool was_ready = false;
    for (auto i = one.born; i < log.size(); ++i) {
      if (log[i].unit != one.unit || log[i].instance != one.instance)
        continue;
      was_ready |= log[i].message.starts_with("pending -> ready");
      if (log[i].message.starts_with("stopping -> stopped"))
        return {i, was_ready};
    }
    return {log.size(), was_ready};
  }

  void check_transitions() {
    std::map<std::pair<std::string, std::size_t>, state> latest;
    for (const auto& move : moves_) {
      auto& before = latest.try_emplace({move.unit, move.instance}, state::stopped).first->second;
      const auto text = fmt::format("{} {}", name_of(move.from), name_of(move.to));
      if (!std::ranges::contains(manual_moves, text) ||
          move.from != (before == state::stopped ? state::init : before))
        fail("transitions", "{} moves {}, after {}", move.unit, text, name_of(before));
      before = move.to;
    }
    for (const auto& [who, last] : latest)
      if (last != state::stopped)
        fail("stopped", "{} ends {}", who.first, name_of(last));
  }

  void check_hooks(const life& one) {
    const auto& events = one.events;
    const auto count = [&](std::string_view event) {
      return static_cast<std::size_t>(std::ranges::count(events, event));
    };
    const auto complain = [&](std::string_view what) {
      fail("hooks", "{}#{} {}: {}", one.unit, one.instance, what, fmt::join(events, ", "));
    };
    const auto [end, was_ready] = end_of(one);
    if (one.last_seen > end)
      complain("runs after it has stopped");
    if (count("startup") > 1 || count("shutdown") > count("started"))
      complain("runs a hook too often");

    std::size_t closers_left = one.closers;
    bool is_started = false;
    bool is_cleaning_up = false;
    for (const auto& event : events) {
      const bool is_closer = event.starts_with("closer") && !event.ends_with("ended");
      if (is_closer && (closers_left == 0 || event != fmt::format("closer {}", --closers_left)))
        return complain("runs its closers out of order");
      if (event == "shutdown" && is_cleaning_up)
        return complain("runs shutdown after a closer");
      if (!is_started && (event == "request" || event == "interval" || event == "reconfigure"))
        return complain("works before it has started");
      if (is_cleaning_up && !event.starts_with("closer") && !event.starts_with("shutdown") &&
          event != "destroyed")
        return complain("works during its cleanup");
      is_started |= event == "started";
      is_cleaning_up |= is_closer || event == "shutdown";
    }
    if (count("destroyed") > 0 && events.back() != "destroyed")
      complain("runs after its destructor");
    if (admits({"abandoned", one.unit, "stuck on " + one.loop}))
      return;
    if (closers_left > 0 || (was_ready && count("shutdown") == 0) || count("job") != one.jobs)
      complain("skips a closer, a job or shutdown");
    if (world_.is_calm && count("destroyed") == 0)
      complain("is never destroyed");
  }

  void check_connections() {
    for (const auto& [name, seen] : world_.components)
      if (seen.connects != seen.disconnects && !admits({name + ": abandoned"}) &&
          !admits({"abandoned the components"}))
        fail("connections", "{} has {} connects and {} disconnects", name, seen.connects,
             seen.disconnects);
  }

  void check_node() {
    const auto stopping = std::ranges::find_if(moves_, [](const auto& move) {
      return move.kind == unit_kind::node && move.to == state::stopping;
    });
    if (moves_.end() - stopping != 2 || moves_.back().kind != unit_kind::node)
      fail("node", "its stop is not the last two transitions");
  }

  /// Leaving discovery, which comes after the node's stop, gets 100 ms even then.
  void check_deadline() {
    const auto time_of = [this](std::string_view start) {
      const auto& log = world_.stage.log;
      const auto found = std::ranges::find_if(log, [&](const auto& record) {
        return record.unit.empty() && record.message.starts_with(start);
      });
      return found != log.end() ? found->time : throw std::logic_error{"the log lacks a line"};
    };
    const auto deadline = time_of("shutting down") + shutdown_timeout;
    if (moves_.back().time > deadline || time_of("stopped") > deadline + 100ms)
      fail("deadline", "it ends {} late", format_duration(time_of("stopped") - deadline));
  }

  void check_answers() {
    for (const auto& [unit, id, reply] : world_.requests) {
      if (reply.is_done() && !reply.value() &&
          reply.value().error().kind() == error_kind::unreachable)
        continue;
      if (!reply.is_done() || !reply.value()) {
        if (!admits({"abandoned", unit, "stuck on"}))
          fail("answers", "request {} to {}: {}", id, unit,
               reply.is_done() ? reply.value().error().message() : "no reply");
        continue;
      }
      const auto& answer = reply.value().value();
      if (answer.ok() ? answer.body != std::to_string(id) || world_.handled[id] != 1
                      : world_.is_calm && world_.handled[id] > 0)
        fail("answers", "request {} to {} gets {} {}", id, unit, answer.status, answer.body);
    }
    for (const auto& [id, reply] : world_.calls) {
      const bool has_run = world_.handled[id] > 0;
      if (!reply.is_done())
        fail("answers", "call {} has no reply", id);
      else if (reply.value() ? reply.value().value() != id || !has_run : world_.is_calm && has_run)
        fail("answers", "call {} has a wrong reply", id);
    }
    if (std::ranges::any_of(world_.handled, [](int runs) { return runs > 1; }))
      fail("answers", "a request is handled twice");
    if (std::ranges::any_of(world_.told, [](int times) { return times != 1; }))
      fail("answers", "the orders are answered {} times", fmt::join(world_.told, ", "));
  }

  /// When nothing fails, what a unit needs is ready for as long as that one is, unless they
  /// use each other in a cycle.
  void check_needs() {
    if (!world_.is_calm)
      return;
    std::map<std::string, std::map<std::size_t, state>> states;
    const auto any_in = [&](const std::string& unit, state first, state last) {
      return std::ranges::any_of(states[unit], [&](const auto& instance) {
        return instance.second >= first && instance.second <= last;
      });
    };
    for (const auto& move : moves_) {
      states[move.unit][move.instance] = move.to;
      for (const auto& [unit, needed] : world_.needs)
        for (const auto& need : needed)
          if (any_in(unit, state::ready, state::ready) &&
              !any_in(need, state::ready, state::ready) && !leads_to(need, unit))
            return fail("needs", "{} is ready while {} is not", unit, need);
    }
  }

  bool leads_to(const std::string& user, const std::string& used) const {
    std::set<std::string> seen;
    for (std::vector open{user}; !open.empty();) {
      const auto uses = world_.uses.find(open.back());
      open.pop_back();
      if (uses != world_.uses.end())
        std::ranges::copy_if(uses->second, std::back_inserter(open),
                             [&](const auto& each) { return seen.insert(each).second; });
    }
    return seen.contains(used);
  }

  const world& world_;
  const std::vector<transition>& moves_;
  std::vector<std::string> broken_;
};

} // namespace

std::vector<std::string> broken_guarantees(const world& played) {
  return judge{played}.verdict();
}

} // namespace troupe::property
