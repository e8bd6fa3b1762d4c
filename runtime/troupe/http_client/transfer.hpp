#pragma once

#include "troupe/http_client/transfer_pool.hpp"

namespace troupe::http {

/// One request and its reply, in libcurl's terms.
class transfer {
public:
  /// Both must outlive it. Throws if the request is malformed.
  transfer(transfer_pool& pool, const client_request& request);
  transfer(const transfer&) = delete;
  transfer& operator=(const transfer&) = delete;
  ~transfer();

  const net::address& server() const noexcept { return server_; }
  task<client_response> run(time_point deadline);

private:
  void set_request();
  void set_transport();
  void set_callbacks();
  void on_header(std::string_view line);
  void on_body(std::string_view piece);
  void on_sending();
  error explain(std::optional<CURLcode> outcome, duration waited) const;

  template <class Value>
  void set(CURLoption option, Value value) {
    (curl().easy_setopt)(easy_.get(), option, value);
  }

  /// Runs one of the callbacks above, and keeps what it throws from libcurl.
  template <class Work>
  bool contain(Work work) noexcept;

  transfer_pool& pool_;
  const client_request& request_;
  net::address server_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> header_lines_;
  std::array<char, CURL_ERROR_SIZE> cause_{};
  client_response response_;
  std::size_t header_bytes_ = 0;
  std::exception_ptr failure_;
  bool sent_ = false;
  transfer_pool::easy_handle easy_;
};

} // namespace troupe::http
