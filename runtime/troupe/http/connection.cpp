#include "troupe/http/connection.hpp"

#include "troupe/http/exchange.hpp"
#include "troupe/http/router.hpp"
#include "troupe/http/server.hpp"

namespace troupe::http {
namespace {

using namespace std::chrono_literals;
using body_framing = response_writer::body_framing;
using progress = request_parser::progress;

/// With this much unsent, nothing more is produced.
constexpr std::size_t high_water = 64 * std::size_t{1024};
/// `max_requests` bounds those with no more body than this.
constexpr std::size_t small_request = 8 * std::size_t{1024};
constexpr duration linger = 2s;

// While the server closes: a client that has only just connected or been answered is likely to be
// sending already, and one that stalls in mid-header is not coming.
constexpr duration closing_grace = 200ms;
constexpr duration closing_header_grace = 1s;

/// The status that a request is counted under if its client did not wait for the reply.
constexpr int client_gone = 499;

/// A stream that never has to wait still lets others run after this many pieces.
constexpr int pieces_per_turn = 32;

error stopping() {
  return unavailable("the service is stopping");
}

} // namespace

connection::connection(server& owner, net::arrival accepted)
    : server_(owner), is_surplus_(accepted.is_surplus),
      stream_(std::move(accepted), owner.options_.tls ? &*owner.options_.tls : nullptr),
      watch_(owner.home_, stream_.socket(), [this](io_events ready) { on_ready(ready); }),
      timer_(owner.home_, [this] { on_timer(); }), buffers_(owner.pressure_),
      now_(owner.home_.now()), last_moved_(now_) {}

connection::~connection() {
  close();
}

// -- events -------------------------------------------------------------------------------------

void connection::on_ready(io_events ready) {
  now_ = server_.home_.now();
  if (phase_ == phase::lingering) {
    if (!stream_.discard())
      close();
  } else if (phase_ == phase::reading && !is_behind()) {
    if (ready.read || stream_.read_needs_write())
      receive(server_.home_.poller().collected_at());
  } else {
    // Most clients send nothing while they wait, so we stop listening only to those that do.
    unwanted_input_ |= ready.read;
  }
  advance();
}

void connection::on_timer() {
  now_ = server_.home_.now();
  // If the loop was held up, what we are waiting for may be there already.
  const bool received = phase_ == phase::reading && !is_behind() && receive(now_);
  if (exchange_)
    flush();
  if (!received && now_ >= deadline()) {
    const auto allowed = format_duration(server_.options_.limits.request_timeout);
    if (phase_ == phase::waiting) {
      send_last(timed_out("the service was not ready within " + allowed));
    } else if (phase_ == phase::handling) {
      const auto given = exchange_->current.context_.deadline - exchange_->seen.began;
      send_last(timed_out("the request took longer than " +
                          format_duration(std::chrono::round<std::chrono::milliseconds>(given))));
      handler_->cancel();
    } else if (phase_ == phase::closed && handler_) {
      handler_->cancel();
    } else if (phase_ == phase::reading && is_receiving() && exchange_->out.empty()) {
      refuse_unread({40800, "the request did not arrive in time"});
    } else {
      if (phase_ == phase::reading)
        stream_.finish_sending();
      close();
    }
  }
  advance();
}

void connection::on_handler_done(const std::exception_ptr& failure) {
  forget_handler();
  now_ = server_.home_.now();
  if (phase_ == phase::handling) {
    if (failure)
      exchange_->current.reply().fail(stopping());
    send_reply();
  } else if (phase_ == phase::streaming) {
    const bool chunked = !exchange_->current.is_old_version_;
    if (chunked && !failure)
      response_writer::write_chunk(exchange_->out, {});
    enter(chunked && !failure && persistence() != response_writer::persistence::close
              ? phase::reading
              : phase::closing);
  } else if (exchange_->seen.began != never) {
    observe(client_gone);
  }
  if (!advancing_)
    advance();
}

void connection::forget_handler() {
  handler_.reset();
  --server_.telemetry_.suspended_handlers;
}

void connection::proceed() {
  now_ = server_.home_.now();
  advance();
}

void connection::catch_up() {
  on_ready({.read = true});
}

void connection::give_up_handler() {
  if (!handler_)
    return;
  forget_handler();
  if (phase_ == phase::handling)
    send_last(stopping());
  flush();
  close();
  keep_forever(std::move(exchange_));
  server_.remove(*this);
}

bool connection::drop() {
  if (handler_)
    return false;
  const bool interrupted = exchange_ && (!exchange_->out.empty() || exchange_->parser.in_body());
  server_.remove(*this);
  return interrupted;
}

// -- requests -----------------------------------------------------------------------------------

bool connection::receive(time_point arrived_by) {
  if (!exchange_)
    exchange_ = server_.lend_exchange();
  const auto status = stream_.read(exchange_->in);
  if (status == net::stream::status::progress) {
    last_moved_ = now_;
    arrived_by_ = arrived_by;
    request_began_ = std::min(request_began_, now_);
  } else if (status == net::stream::status::ended) {
    enter(phase::closing);
  } else if (status == net::stream::status::broken) {
    close();
  }
  return status == net::stream::status::progress;
}

void connection::advance() {
  advancing_ = true;
  if (phase_ == phase::waiting)
    dispatch();
  take_requests();
  count_buffers();
  if (server_.pressure_.input_is_full() && phase_ == phase::reading && is_receiving()) {
    refuse_unread(overloaded("overloaded: too many large or slow requests are arriving"));
    flush();
  }
  advancing_ = false;

  const bool sending = exchange_ && !exchange_->out.empty();
  if (phase_ == phase::closing && !sending) {
    stream_.finish_sending();
    last_moved_ = now_;
    enter(stream_.is_open() ? phase::lingering : phase::closed);
    if (!handler_)
      exchange_.reset();
    count_buffers();
  } else if (phase_ == phase::reading && !is_receiving()) {
    request_began_ = never;
    if (exchange_ && !sending)
      server_.take_back(std::move(exchange_));
  }

  const bool wants_input = phase_ == phase::lingering || (phase_ == phase::reading && !is_behind());
  unwanted_input_ &= !wants_input;
  if (!wants_input)
    heeded_since_ = never;
  if (phase_ != phase::closed &&
      !watch_.want({.read = !unwanted_input_, .write = sending || stream_.read_needs_write()}))
    close();

  if (phase_ != phase::closed || handler_)
    timer_.set_by(wants_input && stream_.pipe_has_more() ? now_ : deadline());
  else
    server_.remove(*this);
}

void connection::take_requests() {
  const auto takes_more = [this](progress last) {
    return phase_ == phase::reading && last != progress::incomplete && !is_behind() &&
           !server_.home_.is_halted();
  };
  for (bool stalled = false; exchange_ && !stalled;) {
    auto step = progress::complete;
    while (takes_more(step)) {
      heeded_since_ = std::min(heeded_since_, now_);
      step = exchange_->in.empty() ? progress::incomplete : exchange_->parser.parse(exchange_->in);
      if (step == progress::complete)
        begin_request();
      else if (step == progress::wants_continue)
        exchange_->out.append("HTTP/1.1 100 Continue\r\n\r\n");
      else if (step == progress::refused)
        refuse_unread(exchange_->parser.failure());
    }
    flush();
    stalled = !takes_more(step);
  }
}

void connection::count_buffers() {
  if (!exchange_) {
    buffers_.set(0, 0);
    return;
  }
  // Buffers grow by doubling. What an earlier request has left them with is not this one's doing.
  const auto& [in, out, current, seen, parser] = *exchange_;
  const auto input =
      in.size() + parser.gathered() + (phase_ != phase::reading ? current.body().size() : 0);
  buffers_.set(phase_ != phase::reading || is_receiving()
                   ? std::min(in.capacity() + parser.capacity(), small_request + 2 * input)
                   : 0,
               out.empty() ? 0 : out.capacity());
}

void connection::begin_request() {
  auto& req = exchange_->current;
  request_began_ = never;
  req.connection_ = this;
  req.reply_.clear();
  server_.observer_.begin(exchange_->seen, now_);
  req.context_.deadline = after(now_, server_.options_.limits.request_timeout);
  if (const auto offered = req.header("X-Request-Id"); !offered || !req.context_.id.adopt(*offered))
    req.context_.id.generate(server_.home_.random());

  if (const auto* problem = req.split_target()) {
    req.reply().fail(invalid(problem));
    send_reply();
  } else if (answer_probe()) {
    send_reply();
  } else {
    dispatch();
  }
}

bool connection::answer_probe() {
  auto& req = exchange_->current;
  const bool asks_readiness = req.path() == "/readyz";
  if (!asks_readiness && req.path() != "/healthz")
    return false;
  server_.observer_.route_to_probe(exchange_->seen, req.path());
  if (req.method() != "GET" && !req.is_head_)
    req.reply().header("Allow", "GET, HEAD").fail({40500, "this path takes only GET, HEAD"});
  else if (const auto problem = asks_readiness ? server_.probes_->unready() : std::nullopt)
    req.reply().fail(unavailable(*problem));
  else
    req.reply().text("ok\n");
  return true;
}

void connection::dispatch() {
  auto& req = exchange_->current;
  const auto* routes = server_.router_;
  const auto* matched = routes != nullptr ? routes->match(req) : nullptr;
  if (routes != nullptr)
    server_.observer_.route_to(exchange_->seen, matched, req, req.context_);
  else
    server_.observer_.route_to_nobody(exchange_->seen);
  const bool is_plain = routes != nullptr && !routes->may_suspend(matched, req);
  if (routes == nullptr && server_.closing_) {
    req.reply().fail(net::service_stopping());
  } else if (const auto* cause = phase_ != phase::waiting ? overload(!is_plain) : nullptr) {
    req.reply().fail(overloaded(cause));
  } else if (is_plain) {
    routes->run(matched, req);
  } else if (routes == nullptr) {
    enter(phase::waiting);
    return;
  } else {
    enter(phase::handling);
    handler_ = server_.handlers_->add(label_of(matched), req.context_);
    ++server_.telemetry_.suspended_handlers;
    handler_->start([routes, matched, &req] { return routes->run_task(matched, req); },
                    [this](const std::exception_ptr& failure) { on_handler_done(failure); });
    return;
  }
  send_reply();
}

/// Why the request that has just been read is refused; null if it is not.
const char* connection::overload(bool would_wait) {
  if (const auto* cause =
          server_.pressure_.refusal(is_surplus_ && !server_.options_.may_use_reserve,
                                    {stream_.socket(), arrived_by_, heeded_since_}, now_))
    return cause;
  if (!would_wait)
    return nullptr;
  const auto running = server_.handlers_ != nullptr ? server_.handlers_->size() : 0;
  if (server_.waiting_ + running >= server_.options_.limits.max_requests ||
      (server_.pressure_.input_is_full() && exchange_->current.body().size() > small_request))
    return "overloaded: too many requests are waiting";
  return nullptr;
}

// -- replies ------------------------------------------------------------------------------------

response_writer::persistence connection::persistence() const {
  const auto& req = exchange_->current;
  if (!req.keep_alive_ || server_.closing_ || is_surplus_ ||
      server_.probes_->leaving.load(std::memory_order_relaxed))
    return response_writer::persistence::close;
  return req.is_old_version_ ? response_writer::persistence::keep_alive
                             : response_writer::persistence::implied;
}

void connection::send_reply() {
  auto& req = exchange_->current;
  const auto then = persistence();
  server_.writer_.write(exchange_->out, req.reply(),
                        {.request_id = req.id(), .connection = then, .head_only = req.is_head_},
                        now_);
  observe(req.reply().status());
  last_moved_ = now_;
  enter(then == response_writer::persistence::close ? phase::closing : phase::reading);
}

/// Answers without touching the request's own reply, which its handler may still be using.
void connection::send_last(const error& failure) {
  const auto& req = exchange_->current;
  server_.writer_.write(exchange_->out, response{}.fail(failure),
                        {.request_id = req.id(),
                         .connection = response_writer::persistence::close,
                         .head_only = req.is_head_},
                        now_);
  observe(failure.status());
  last_moved_ = now_;
  enter(phase::closing);
}

void connection::refuse_unread(const error& failure) {
  exchange_->current.context_.id.generate(server_.home_.random());
  send_last(failure);
}

void connection::observe(int status) {
  // A plain handler may have taken its time, and what follows counts from its end.
  now_ = server_.home_.now();
  server_.observer_.end(exchange_->seen, status, now_);
}

void connection::begin_stream() {
  if (!handler_ || phase_ == phase::streaming)
    throw std::logic_error{"a reply can be streamed once, from a coroutine handler"};
  if (phase_ != phase::handling)
    return; // The client is gone or has had its 504; the first write will throw.
  auto& req = exchange_->current;
  if (!req.reply().answered())
    req.reply().status(200);
  const bool chunked = !req.is_old_version_;
  const bool has_body = !req.is_head_ && !response_writer::is_bodiless(req.reply().status());
  last_moved_ = now_ = server_.home_.now();
  server_.writer_.write(
      exchange_->out, req.reply(),
      {.request_id = req.id(),
       .framing = chunked ? body_framing::chunked : body_framing::until_close,
       .connection = chunked && has_body ? persistence() : response_writer::persistence::close},
      now_);
  // A stream may last for ever, so what is timed is its beginning.
  observe(req.reply().status());
  set_deadline(never);
  enter(phase::streaming);
  if (!has_body)
    break_stream();
  if (!advancing_)
    advance();
}

void connection::set_deadline(time_point deadline) {
  exchange_->current.context_.deadline = deadline;
  if (handler_)
    handler_->context().deadline = deadline;
  timer_.set_by(deadline);
}

task<> connection::write_piece(std::string_view piece) {
  if (phase_ == phase::streaming && !piece.empty()) {
    if (exchange_->current.is_old_version_)
      exchange_->out.append(piece);
    else
      response_writer::write_chunk(exchange_->out, piece);
    if (!advancing_)
      proceed();
  }
  return await_room();
}

task<> connection::await_room() {
  co_await room_.until([this] { return phase_ != phase::streaming || !is_behind(); });
  if (phase_ != phase::streaming) {
    handler_->cancel();
    co_await sleep(duration::zero());
    throw cancelled{}; // Even for a handler that has shielded itself.
  }
  if (++pieces_ % pieces_per_turn == 0)
    co_await sleep(duration::zero());
}

void connection::break_stream() {
  if (phase_ != phase::streaming)
    return;
  enter(phase::closing);
  handler_->cancel();
}

void connection::flush() {
  if (exchange_->out.empty() || phase_ == phase::closed)
    return;
  const auto status = stream_.write(exchange_->out);
  if (status == net::stream::status::progress)
    last_moved_ = now_;
  else if (status == net::stream::status::broken)
    close();
  if (phase_ == phase::streaming && !is_behind())
    room_.notify();
}

// -- state --------------------------------------------------------------------------------------

void connection::close() {
  // A handler that has not begun to stream goes on: its client may want the work done regardless.
  if (handler_)
    break_stream();
  enter(phase::closed);
  watch_.want({});
  stream_.close();
}

void connection::enter(phase next) {
  if (phase_ == phase::waiting)
    --server_.waiting_;
  if (next == phase::waiting)
    ++server_.waiting_;
  phase_ = next;
}

bool connection::is_behind() const noexcept {
  return exchange_ && exchange_->out.size() >= high_water;
}

bool connection::is_receiving() const noexcept {
  return exchange_ && (!exchange_->in.empty() || exchange_->parser.in_body());
}

time_point connection::deadline() const {
  const auto& bounds = server_.options_.limits;
  const auto& pressure = server_.pressure_;
  const bool closing = server_.closing_;
  switch (phase_) {
  case phase::waiting:
  case phase::handling:
    return exchange_->current.context_.deadline;
  case phase::closed:
    return handler_ && !is_cancelled() ? exchange_->current.context_.deadline : never;
  case phase::lingering:
    return last_moved_ + (closing || is_surplus_ ? closing_grace : pressure.for_idle(linger, now_));
  case phase::reading:
    if (exchange_ && !exchange_->out.empty())
      break;
    if (is_surplus_)
      return std::min(request_began_, last_moved_) + net::pressure::surplus_time;
    if (!is_receiving())
      return after(last_moved_,
                   closing ? closing_grace : pressure.for_idle(bounds.idle_timeout, now_));
    if (closing && !exchange_->parser.in_body())
      return std::min(request_began_, last_moved_) + closing_header_grace;
    return std::min(after(std::min(request_began_, last_moved_), bounds.request_timeout),
                    after(last_moved_, pressure.for_stalled(bounds.request_timeout, now_)));
  default:
    break;
  }
  const bool is_unread = exchange_ && !exchange_->out.empty();
  return after(last_moved_,
               is_unread ? pressure.for_stalled(bounds.idle_timeout, now_) : bounds.idle_timeout);
}

} // namespace troupe::http
