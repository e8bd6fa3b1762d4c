#include "troupe/reload/reloader.hpp"

#include "troupe/config/document.hpp"
#include "troupe/config/files.hpp"
#include "troupe/core/backoff.hpp"
#include "troupe/core/wording.hpp"
#include "troupe/reload/changes.hpp"

#include <boost/json/value.hpp>

namespace troupe {
namespace {

constexpr metric_definition reloads{metric_kind::counter, "troupe_config_reloads_total",
                                    "New configs, applied or refused."};

constexpr duration recheck_period = std::chrono::milliseconds{200};

void count(app_context& app, std::string_view outcome) {
  app.metrics.cell(reloads, {}, std::array{metric_label{"outcome", outcome}}).cell->add(1);
}

} // namespace

reloader::reloader(std::shared_ptr<app_context> app, loaded_config initial, applier apply)
    : app_(std::move(app)), initial_(std::move(initial)), apply_(std::move(apply)),
      file_{initial_.file}, remote_{initial_.remote_text},
      empty_parts_(initial_.layout.empty_parts) {
  watch_file();
  if (!initial_.remote)
    return;
  if (const auto& problem = initial_.remote_problem) {
    cached_ = remote_.good;
    app_->log.warn({{"event", "config_fallback"}}, "starting from the last good copy, {}: {}",
                   initial_.remote->cache().string(), problem->message());
  }
  keep_remote_copy();
  scope_ = app_->log.make_scope(loop::here(), "the app");
  following_ = new fiber{scope_, "following the config"};
  following_->start([this] { return follow_remote(); }, [](const std::exception_ptr&) {});
}

reloader::~reloader() {
  for (const auto& done : waiting_)
    done(unavailable("the app has stopped"));
  if (!following_)
    return;
  // The task is unwound, not resumed.
  scope_->close();
  following_->cancel();
}

void reloader::watch_file() {
  watch_.reset();
  const auto path = file_.good.absolute_path();
  if (std::error_code unknown; !std::filesystem::is_regular_file(path, unknown))
    return;
  try {
    watch_ = std::make_unique<file_watch>(loop::here(), path, [this](result<std::string> bytes) {
      on_file(bytes ? result<config>{file_.good.with_bytes(std::move(bytes).value())}
                    : bytes.error());
    });
  } catch (const error& failure) {
    app_->log.warn("cannot watch {}, so only SIGHUP reloads it: {}", path.string(),
                   failure.message());
  }
}

void reloader::reload(const std::optional<config>& replacement, completion done) {
  waiting_.push_back(std::move(done));
  if (watch_ && !replacement) {
    watch_->insist();
    return;
  }
  const auto before = file_.good.absolute_path();
  try {
    // What came from a pipe cannot be read again.
    std::error_code unknown;
    on_file(replacement ? replacement->snapshot()
            : std::filesystem::is_regular_file(before, unknown)
                ? file_.good.with_bytes(read_config_file(before))
                : file_.good);
  } catch (const error& failure) {
    on_file(failure);
  }
  if (file_.good.absolute_path() != before)
    watch_file();
}

void reloader::on_file(result<config> read) {
  result<> outcome;
  if (!read) {
    file_.refused.reset();
    refuse(file_.problem, read.error().message());
    outcome = read.error();
  } else if (!waiting_.empty() || file_.problem || read.value() != file_.good) {
    outcome = offer(file_, std::move(read).value(), remote_,
                    [this](const config& file, const std::string& layer) {
                      return initial_.layered(file, layer);
                    });
  }
  if (!outcome)
    for (const auto& done : std::exchange(waiting_, {}))
      done(outcome);
}

task<> reloader::follow_remote() {
  const auto session = initial_.remote->open();
  const auto recover = [this] {
    if (!std::exchange(outage_, std::nullopt))
      return;
    app_->log.info("{} can be followed again", initial_.remote->name());
    publish();
  };
  // An outage is over only when the call that has failed works.
  bool waiting_has_failed = false;
  for (backoff delays;;) {
    bool fetched = false;
    try {
      co_await fetch_remote(*session);
      fetched = true;
      if (!waiting_has_failed)
        recover();
      co_await session->await_change();
      recover();
      waiting_has_failed = false;
      delays = {};
      continue;
    } catch (const std::exception& failure) {
      waiting_has_failed = fetched;
      if (!std::exchange(outage_, fmt::format("cannot follow {}: {}", initial_.remote->name(),
                                              failure.what())))
        app_->log.warn({{"event", "config_unreachable"}}, "{}", *outage_);
      publish();
    }
    co_await sleep(delays.failed(loop::here()));
  }
}

task<> reloader::fetch_remote(remote_config::session& session) {
  try {
    on_remote(co_await session.fetch());
  } catch (const error& failure) {
    if (failure.kind() != error_kind::not_found)
      throw;
    remote_.refused.reset();
    refuse(remote_.problem, failure.message());
  }
}

void reloader::on_remote(std::string text) {
  if (remote_.refused == text || (!remote_.problem && text == remote_.good))
    return;
  static_cast<void>(
      offer(remote_, std::move(text), file_, [this](const std::string& layer, const config& file) {
        return initial_.layered(file, layer);
      }));
}

/// Tries new content beside the other input's latest, and then beside its last good, so that a
/// fault in one does not hold up the other.
template <class Own, class Other, class Combine>
result<> reloader::offer(input<Own>& own, Own content, input<Other>& other, Combine combine) {
  auto layout = check(combine(content, other.refused.value_or(other.good)));
  if (layout && other.refused)
    other = {std::move(*other.refused)};
  else if (other.refused)
    layout = check(combine(content, other.good));
  if (!layout) {
    own.refused = std::move(content);
    refuse(own.problem, layout.error().message());
    return layout.error();
  }
  own = {std::move(content)};
  apply(std::move(layout).value());
  return {};
}

result<std::shared_ptr<const plan>> reloader::check(const config& source) {
  try {
    const document parsed{source};
    for (const auto& part : parsed.empty_parts())
      if (!std::ranges::contains(empty_parts_, part))
        throw config_error{part + " is empty"};
    auto layout = std::make_shared<const plan>(plan::read(parsed, initial_.known));
    if (auto lost = lost_in(*layout); !lost.empty()) {
      lost_ = std::move(lost);
      recheck_.set(loop::here().now() + recheck_period);
      throw config_error{
          fmt::format("the config has lost the table of {}; to remove a unit, uninstall it first",
                      brief(lost_))};
    }
    return layout;
  } catch (...) {
    return to_error(std::current_exception());
  }
}

/// A unit that the file has lost counts even if `--set` or the server still has a key of it.
std::vector<std::string> reloader::lost_in(const plan& fresh) const {
  std::map<std::string_view, bool> is_in_file;
  for (const auto& unit : fresh.units)
    is_in_file.emplace(unit->name, unit->is_in_file);
  std::vector<std::string> lost;
  for (const auto& unit : initial_.layout.units) {
    const auto found = is_in_file.find(unit->name);
    if ((found == is_in_file.end() || (unit->is_in_file && !found->second)) &&
        app_->board.is_listed(unit->name))
      lost.push_back(unit->name);
  }
  return lost;
}

/// Offers again what was refused, once the units that it has lost are uninstalled.
void reloader::recheck() {
  if (std::ranges::any_of(lost_,
                          [this](const auto& name) { return app_->board.is_listed(name); })) {
    if (file_.refused || remote_.refused)
      recheck_.set(loop::here().now() + recheck_period);
    return;
  }
  if (file_.refused)
    on_file(*file_.refused);
  if (auto text = std::exchange(remote_.refused, std::nullopt))
    on_remote(std::move(*text));
}

void reloader::apply(std::shared_ptr<const plan> layout) {
  auto keys = keys_that_need_a_restart(*initial_.layout.values, *layout->values);
  if (keys != needs_restart_ && !keys.empty())
    app_->log.warn({{"event", "needs_restart"}}, "not applied until a restart: {}",
                   fmt::join(keys, ", "));
  needs_restart_ = std::move(keys);
  empty_parts_ = layout->empty_parts;
  count(*app_, "applied");
  publish();
  apply_(std::move(layout), [waiting = std::exchange(waiting_, {})](const result<>& outcome) {
    for (const auto& done : waiting)
      done(outcome);
  });
  keep_remote_copy();
}

void reloader::refuse(std::optional<std::string>& problem, const std::string& cause) {
  const auto text = "keeping the old settings: " + cause;
  if (std::exchange(problem, text) == text && waiting_.empty())
    return;
  count(*app_, "refused");
  publish();
  app_->log.error({{"event", "reload_refused"}}, "{}", text);
}

void reloader::publish() {
  std::vector<std::string> problems;
  for (const auto& each : {file_.problem, remote_.problem, outage_})
    if (each)
      problems.push_back(*each);
  app_->board.set_config_problem(problems.empty() ? std::nullopt
                                                  : std::optional{brief(problems, "; ")});
}

void reloader::keep_remote_copy() {
  if (!initial_.remote || cached_ == remote_.good)
    return;
  try {
    replace_file(initial_.remote->cache(), remote_.good);
    cached_ = remote_.good;
  } catch (const error& failure) {
    app_->log.warn("cannot keep a copy of {} for a start without its server: {}",
                   initial_.remote->name(), failure.message());
  }
}

} // namespace troupe
