#pragma once

#include "troupe/core/condition.hpp"
#include "troupe/core/io_watch.hpp"
#include "troupe/core/loop.hpp"
#include "troupe/core/timer.hpp"
#include "troupe/http_client/client.hpp"
#include "troupe/http_client/curl_library.hpp"

#include <unordered_map>

namespace troupe::http {

/// Drives libcurl's transfers, and the connections that they share, on one loop.
class transfer_pool {
public:
  /// Goes back to the pool when it is destroyed.
  using easy_handle = std::unique_ptr<CURL, std::function<void(CURL*)>>;

  transfer_pool(loop& home, client_options options);
  transfer_pool(const transfer_pool&) = delete;
  transfer_pool& operator=(const transfer_pool&) = delete;
  ~transfer_pool();

  loop& home() const noexcept { return home_; }
  const client_options& options() const noexcept { return options_; }

  /// One with no options set. Throws `overloaded`.
  easy_handle borrow();

  /// Runs a transfer to its end. Empty if `deadline` came first.
  task<std::optional<CURLcode>> perform(CURL* easy, time_point deadline);

private:
  struct running {
    std::optional<CURLcode> outcome;
    condition ended;
  };

  void watch(curl_socket_t socket, int wanted);
  void act(curl_socket_t socket, int events);

  loop& home_;
  client_options options_;
  std::unordered_map<curl_socket_t, io_watch> watches_;
  timer timer_;
  std::vector<CURL*> spare_;
  std::size_t lent_ = 0;
  CURLM* multi_;
};

} // namespace troupe::http
