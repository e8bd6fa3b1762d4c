#include "troupe/http_client/transfer_pool.hpp"

#include "troupe/core/on_exit.hpp"

namespace troupe::http {

transfer_pool::transfer_pool(loop& home, client_options options)
    : home_(home), options_(std::move(options)),
      timer_(home, [this] { act(CURL_SOCKET_TIMEOUT, 0); }), multi_(curl().multi_init()) {
  if (multi_ == nullptr)
    throw unavailable("cannot set up an HTTP client");
  const curl_socket_callback on_socket = [](CURL*, curl_socket_t socket, int wanted, void* self,
                                            void*) {
    static_cast<transfer_pool*>(self)->watch(socket, wanted);
    return 0;
  };
  // libcurl must not be driven from inside a callback, so even no delay goes through the timer.
  const curl_multi_timer_callback on_timer = [](CURLM*, long milliseconds, void* data) {
    auto& self = *static_cast<transfer_pool*>(data);
    if (milliseconds < 0)
      self.timer_.cancel();
    else
      self.timer_.set(self.home_.now() + std::chrono::milliseconds{milliseconds});
    return 0;
  };
  const auto per_host =
      static_cast<long>(std::min<std::size_t>(options_.max_connections_per_host, 1 << 20));
  const auto set = [this](CURLMoption option, auto value) {
    (curl().multi_setopt)(multi_, option, value);
  };
  set(CURLMOPT_SOCKETFUNCTION, on_socket);
  set(CURLMOPT_SOCKETDATA, this);
  set(CURLMOPT_TIMERFUNCTION, on_timer);
  set(CURLMOPT_TIMERDATA, this);
  set(CURLMOPT_MAX_HOST_CONNECTIONS, per_host);
  // By default the pool shrinks with the number of transfers, and reconnects at each burst.
  set(CURLMOPT_MAXCONNECTS, std::max(4 * per_host, 256L));
}

transfer_pool::~transfer_pool() {
  for (auto* easy : spare_)
    curl().easy_cleanup(easy);
  watches_.clear();
  curl().multi_cleanup(multi_);
}

transfer_pool::easy_handle transfer_pool::borrow() {
  if (lent_ >= options_.max_calls)
    throw overloaded("overloaded: too many HTTP calls are under way");
  auto* easy = spare_.empty() ? curl().easy_init() : spare_.back();
  if (easy == nullptr)
    throw std::bad_alloc{};
  if (!spare_.empty())
    spare_.pop_back();
  ++lent_;
  return {easy, [this](CURL* used) {
            --lent_;
            if (spare_.size() >= options_.max_connections_per_host) {
              curl().easy_cleanup(used);
              return;
            }
            curl().easy_reset(used);
            spare_.push_back(used);
          }};
}

task<std::optional<CURLcode>> transfer_pool::perform(CURL* easy, time_point deadline) {
  running state;
  (curl().easy_setopt)(easy, CURLOPT_PRIVATE, &state);
  if (curl().multi_add_handle(multi_, easy) != CURLM_OK)
    throw std::logic_error{"an HTTP call cannot begin inside on_piece"};
  // Removing a transfer that has not ended closes its connection, so no later call gets its reply.
  const on_exit remove{[&] { curl().multi_remove_handle(multi_, easy); }};
  co_await state.ended.wait(deadline);
  co_return state.outcome;
}

void transfer_pool::watch(curl_socket_t socket, int wanted) {
  if (wanted == CURL_POLL_REMOVE) {
    watches_.erase(socket);
    return;
  }
  const auto on_ready = [this, socket](io_events ready) {
    act(socket, (ready.read ? CURL_CSELECT_IN : 0) | (ready.write ? CURL_CSELECT_OUT : 0));
  };
  watches_.try_emplace(socket, home_, socket, on_ready)
      .first->second.want(
          {.read = (wanted & CURL_POLL_IN) != 0, .write = (wanted & CURL_POLL_OUT) != 0});
}

void transfer_pool::act(curl_socket_t socket, int events) {
  int count = 0;
  curl().multi_socket_action(multi_, socket, events, &count);
  while (const auto* message = curl().multi_info_read(multi_, &count)) {
    running* state = nullptr;
    (curl().easy_getinfo)(message->easy_handle, CURLINFO_PRIVATE, &state);
    state->outcome = message->data.result;
    state->ended.notify();
  }
}

} // namespace troupe::http
