#include "troupe/rpc/peer.hpp"

#include "troupe/net/dial.hpp"

namespace troupe::rpc {
namespace {

constexpr duration dial_timeout = std::chrono::seconds{2};
constexpr duration longest_between_probes = std::chrono::seconds{1};

} // namespace

peer::peer(location place, std::shared_ptr<const provider_options> options, logger log)
    : place(std::move(place)), options_(std::move(options)), log_(std::move(log)),
      probe_(home_, [this] { dial(); }) {}

task<std::shared_ptr<link>> peer::connected(time_point deadline) {
  if (!link_ && !dialling_ && !is_retired_)
    dial();
  co_await changed_.until([this] { return !dialling_; }, deadline);
  co_return link_;
}

void peer::retire() {
  is_retired_ = true;
  probe_.cancel();
  if (dialling_)
    dialling_->cancel();
  if (const auto last = std::exchange(link_, nullptr))
    last->retire();
}

void peer::dial() {
  probe_.cancel();
  dialling_ = new fiber{log_.make_scope(home_, log_.unit()), "connecting"};
  const auto work = [this]() -> task<> {
    auto opened =
        co_await net::dial(place.address, options_->context ? &*options_->context : nullptr,
                           home_.now() + dial_timeout, place.host_name);
    if (is_retired_)
      co_return;
    link_ = std::make_shared<link>(
        home_, std::move(opened), options_->max_frame.bytes,
        [this](link::news heard, std::string_view cause) { on_news(heard, cause); });
    if (!was_silent_)
      take_back();
    std::shared_ptr{link_}->start(was_silent_);
  };
  fiber_ptr{dialling_}->start(work,
                              [this, self = shared_from_this()](const std::exception_ptr& failure) {
                                dialling_.reset();
                                if (failure && !is_retired_)
                                  on_news(link::news::ended, to_error(failure).message());
                                changed_.notify();
                              });
}

void peer::on_news(link::news heard, std::string_view cause) {
  if (heard == link::news::heard) {
    was_silent_ = false;
    take_back();
    return;
  }
  if (heard == link::news::silent)
    was_silent_ = true;
  else
    link_.reset();
  // A server that closes an idle connection in order has not failed.
  if (!cause.empty())
    set_aside(cause);
  if (is_aside_ && !link_)
    probe_.set(home_.now() + std::min(delays_.failed(home_), longest_between_probes));
}

void peer::set_aside(std::string_view cause) {
  if (!std::exchange(is_aside_, true))
    log_.warn({{"event", "endpoint_down"}, {"address", place.address.text()}}, "sets {} aside: {}",
              place.address.text(), cause);
}

void peer::take_back() {
  delays_.succeeded(home_.now());
  if (std::exchange(is_aside_, false))
    log_.info({{"event", "endpoint_up"}, {"address", place.address.text()}}, "calls {} again",
              place.address.text());
}

} // namespace troupe::rpc
