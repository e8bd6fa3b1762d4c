#include "troupe/rpc/server.hpp"

#include "troupe/rpc/wire.hpp"

#include <openssl/crypto.h>

namespace troupe::rpc {
namespace {

using namespace std::chrono_literals;

/// With this much unsent, a connection's further calls wait.
constexpr std::size_t high_water = 256 * std::size_t{1024};
/// A connection keeps a larger buffer than this for only so long.
constexpr std::size_t spare_buffer = 32 * std::size_t{1024};
constexpr duration spare_time = 100ms;
/// How long a closing server still takes calls, which may have been on their way.
constexpr duration closing_grace = 200ms;

} // namespace

struct server::entrance {
  entrance(server& owner, std::shared_ptr<net::listener> from)
      : source(std::move(from)),
        acceptor(owner.home_, source, owner.calls_.log(), [this, &owner](net::arrival accepted) {
          owner.accept(*this, std::move(accepted));
        }) {}

  endpoint options;
  std::shared_ptr<net::listener> source;
  std::optional<net::tls_context> tls;
  net::acceptor acceptor;
};

class server::connection final : public wire, public responder {
public:
  connection(server& owner, const entrance& through, net::arrival accepted, bool is_surplus)
      : wire(owner.home_, {std::move(accepted), through.tls ? &*through.tls : nullptr},
             through.options.limits.max_frame.bytes),
        server_(owner), options_(through.options), alarm_(home, [this] { advance(); }),
        surplus_since_(is_surplus ? last_read : never) {}

  using wire::advance;
  using wire::catch_up;
  using wire::close;

  void begin_closing() {
    notify(notices::leaving);
    advance();
  }

  bool is_mid_reply() const noexcept { return unsent() > 0; }

  void respond(const frame& response) override {
    --open_calls_;
    if (!response.is_oneway)
      send(response);
    else if (open_calls_ == 0 && is_open())
      alarm_.set_by(home.now());
  }

  std::list<std::shared_ptr<connection>>::iterator place;

private:
  void on_frame(const frame& arrived) override {
    frame_began_ = never;
    if (arrived.is_response || is_done_)
      return;
    if (arrived.is_heartbeat) {
      auto echo = arrived;
      echo.is_response = true;
      send(echo);
      return;
    }
    if (std::exchange(is_new_, false) && arrived.find(key::hello)) {
      takes_notices_ = true;
      if (server_.closing_since_ != never)
        notify(notices::leaving);
    }
    const bool is_late = last_read >= after(server_.closing_since_, closing_grace);
    // Go's client tries elsewhere after a closed connection, but not after an error.
    if (is_late && !takes_notices_)
      return;
    ++open_calls_;
    if (is_late)
      server_.calls_.refuse(arrived, *this, unavailable("the service is stopping"));
    else if (!has_token(arrived))
      server_.calls_.refuse(arrived, *this, unauthorized("the call's token is missing or wrong"));
    else if (const auto* cause = overload())
      server_.calls_.refuse(arrived, *this, overloaded(cause));
    else
      server_.calls_.take(arrived, std::shared_ptr<responder>{*place, this});
  }

  /// Why the call that has just been read is refused; null if it is not.
  const char* overload() {
    const auto now = home.now();
    heeded_since_ = std::min(heeded_since_, now);
    return server_.pressure_.refusal(surplus_since_ != never, {socket(), last_read, heeded_since_},
                                     now);
  }

  /// It gives back large buffers once it is quiet, and while memory is short it ends rather than
  /// wait for a large frame.
  void count_buffers(time_point now) {
    const auto count = [this] {
      buffers_->set(unhandled() > 0 ? input_capacity() : 0, unsent() > 0 ? output_capacity() : 0);
    };
    count();
    if (server_.pressure_.input_is_full() && unhandled() > high_water) {
      is_cut_off_ = true;
      drop_input();
      count();
    }
    if (std::max(input_capacity(), output_capacity()) <= spare_buffer)
      return;
    if (const auto quiet = std::max(last_read, last_written) + spare_time; now < quiet)
      alarm_.set_by(quiet);
    else
      shrink(spare_buffer);
  }

  bool has_token(const frame& call) const {
    const auto& wanted = options_.token.reveal();
    const auto given = wanted.empty() ? "" : call.find(key::token).value_or("");
    return given.size() == wanted.size() &&
           CRYPTO_memcmp(given.data(), wanted.data(), given.size()) == 0;
  }

  bool wants_frames() const noexcept override { return unsent() < high_water && !is_cut_off_; }

  void on_progress() override {
    const auto now = home.now();
    count_buffers(now);
    frame_began_ = unhandled() > 0 && wants_frames() ? std::min(frame_began_, now) : never;
    if (!wants_frames())
      heeded_since_ = never;
    if (const auto due = deadline(now); now < due) {
      alarm_.set_by(due);
    } else if (is_lingering || unsent() > 0) {
      close();
    } else if (takes_notices_) {
      notify(notices::gone);
      takes_notices_ = false;
      is_done_ = true;
    } else {
      alarm_.set(now + closing_grace);
      linger();
    }
  }

  /// When it is to end, unless something happens first.
  time_point deadline(time_point now) const {
    const auto& bounds = options_.limits;
    const auto& pressure = server_.pressure_;
    const auto last_moved = std::max(last_read, last_written);
    if (is_lingering)
      return last_written + closing_grace;
    if (unsent() > 0)
      return after(last_moved, pressure.for_stalled(bounds.idle_timeout, now));
    if (open_calls_ > 0)
      return never;
    if (peer_is_done || is_done_ || is_cut_off_)
      return {};
    return std::min(
        {after(last_moved, unhandled() > 0 ? pressure.for_stalled(bounds.idle_timeout, now)
                                           : pressure.for_idle(bounds.idle_timeout, now)),
         after(surplus_since_, net::pressure::surplus_time),
         after(frame_began_, bounds.request_timeout),
         after(server_.closing_since_, closing_grace)});
  }

  void notify(std::string_view notice) {
    if (takes_notices_)
      send({.is_oneway = true, .method = notice});
  }

  void on_closed(std::string_view cause) override {
    alarm_.cancel();
    buffers_.reset();
    if (!cause.empty() && server_.warnings_.admits(home.now()))
      server_.calls_.log().warn("closed an RPC connection: {}", cause);
    server_.remove(*this);
  }

  server& server_;
  const endpoint& options_;
  timer alarm_;
  time_point surplus_since_;
  /// As in `net::shedder::queue`; `never` while it is held up.
  time_point heeded_since_ = {};
  /// Empty once it is closed, since it may outlive its server then.
  std::optional<net::pressure::share> buffers_{std::in_place, server_.pressure_};
  std::size_t open_calls_ = 0;
  time_point frame_began_ = never;
  bool is_new_ = true;
  bool is_cut_off_ = false;
  bool takes_notices_ = false;
  /// It has said that it runs no further call.
  bool is_done_ = false;
};

server::server(loop& home, std::string service, const std::optional<endpoint>& configured,
               telemetry outputs, condition& changed)
    : home_(home), changed_(changed),
      calls_(home, std::move(service), configured ? configured->limits : limits{},
             std::move(outputs)),
      pressure_(home, calls_.limits().max_buffered.bytes, calls_.limits().max_wait,
                [this] { advance_all(); }),
      door_(std::make_shared<rpc::door>()) {
  door_->home = home.shared_from_this();
  door_->calls = &calls_;
  if (configured)
    door_->place.labels.assign(configured->labels.begin(), configured->labels.end());
}

server::~server() {
  shut_door();
  calls_.close();
  drop_connections();
}

bool server::listen(const endpoint& options, const std::shared_ptr<net::listener>& source) {
  if (closing_since_ != never)
    throw unavailable("the unit is stopping, so it takes no listener");
  std::optional<net::tls_context> tls;
  if (options.tls)
    tls.emplace(*options.tls->certificate, *options.tls->key);
  const auto known = std::ranges::find(entrances_, source, &entrance::source);
  const bool is_new = known == entrances_.end();
  auto& opened = is_new ? entrances_.emplace_back(*this, source) : *known;
  opened.options = options;
  opened.tls = std::move(tls);
  publish_load();
  return is_new;
}

void server::each_listener(
    const unique_function<void(const endpoint&, net::address)>& visit) const {
  for (const auto& each : entrances_)
    visit(each.options, each.source->bound().value());
}

void server::serve(const methods& table, task_group& handlers) {
  door_->is_serving = true;
  calls_.serve(table, handlers);
  publish_load();
}

void server::hold() {
  door_->is_serving = false;
  calls_.hold();
  publish_load();
}

void server::close() {
  if (closing_since_ != never)
    return;
  closing_since_ = home_.now();
  calls_.close();
  for (auto& each : entrances_)
    each.acceptor.close();
  for (const auto& each : std::vector(connections_.begin(), connections_.end()))
    each->begin_closing();
}

std::size_t server::drop_connections() {
  std::size_t interrupted = 0;
  for (const auto& each : std::vector(connections_.begin(), connections_.end())) {
    each->catch_up();
    interrupted += each->is_open() && each->is_mid_reply() ? 1 : 0;
    each->close();
  }
  return interrupted;
}

void server::advance_all() {
  for (const auto& each : std::vector(connections_.begin(), connections_.end()))
    each->advance();
}

void server::accept(const entrance& through, net::arrival accepted) {
  const bool is_surplus = accepted.is_surplus;
  if (is_surplus)
    pressure_.note_surplus();
  const auto added = std::make_shared<connection>(*this, through, std::move(accepted), is_surplus);
  added->place = connections_.insert(connections_.end(), added);
  publish_load();
  added->advance();
}

void server::remove(const connection& ended) {
  connections_.erase(ended.place);
  publish_load();
  if (connections_.empty())
    changed_.notify();
}

void server::publish_load() {
  for (auto& each : entrances_)
    each.acceptor.set_load(connections_.size(), calls_.is_serving());
}

} // namespace troupe::rpc
