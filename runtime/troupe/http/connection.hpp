#pragma once

#include "troupe/core/condition.hpp"
#include "troupe/core/fiber.hpp"
#include "troupe/core/io_watch.hpp"
#include "troupe/core/timer.hpp"
#include "troupe/http/response_writer.hpp"
#include "troupe/net/address.hpp"
#include "troupe/net/pressure.hpp"
#include "troupe/net/stream.hpp"

namespace troupe::http {

struct exchange;
class server;

/// One client's connection. It runs its requests one at a time and sends the replies to all that
/// one read brought in one write. It reads nothing while a handler runs or the client is behind.
///
/// It destroys itself, in `proceed`, once its socket is closed and its handler has ended.
class connection : public boost::intrusive::list_base_hook<> {
public:
  connection(server& owner, net::arrival accepted);
  ~connection();

  // -- for the server ---------------------------------------------------------------------------

  /// Does all that can be done now.
  void proceed();

  /// The same, after reading what has arrived unnoticed.
  void catch_up();
  void give_up_handler();

  /// Closes, unless a handler runs. Returns whether that cut a request or a reply short.
  bool drop();

  // -- for the request --------------------------------------------------------------------------

  net::address peer() const { return net::address::remote(stream_.socket()); }
  bool is_cancelled() const noexcept { return handler_ && handler_->cancel_requested(); }
  void set_deadline(time_point deadline);
  void begin_stream();
  task<> write_piece(std::string_view piece);

  /// Ends a streamed reply so that the client sees that it is incomplete.
  void break_stream();

private:
  enum class phase : std::uint8_t {
    reading,
    /// A request waits for the server to be given a router.
    waiting,
    handling,
    streaming,
    /// The last reply is being sent.
    closing,
    /// It has been sent. Closing while the client still sends would reset the connection, and with
    /// it that reply, so its bytes are dropped for a moment.
    lingering,
    closed,
  };

  void on_ready(io_events ready);
  void on_timer();
  void on_handler_done(const std::exception_ptr& failure);
  void forget_handler();

  bool receive(time_point arrived_by);
  void advance();
  void take_requests();
  void count_buffers();
  const char* overload(bool would_wait);
  void refuse_unread(const error& failure);
  void begin_request();
  bool answer_probe();
  void dispatch();
  void send_reply();
  void send_last(const error& failure);
  response_writer::persistence persistence() const;
  void observe(int status);
  void flush();
  void close();
  void enter(phase next);
  task<> await_room();

  bool is_behind() const noexcept;
  bool is_receiving() const noexcept;
  time_point deadline() const;

  server& server_;
  bool is_surplus_;
  net::stream stream_;
  io_watch watch_;
  timer timer_;
  std::unique_ptr<exchange> exchange_;
  fiber_ptr handler_;
  condition room_;
  net::pressure::share buffers_;
  time_point now_;
  time_point last_moved_;
  /// As in `net::shedder::queue`; the second is `never` while it is held up.
  time_point arrived_by_ = now_;
  time_point heeded_since_ = {};
  /// When the first byte of the request that is being read arrived.
  time_point request_began_ = never;
  phase phase_ = phase::reading;
  bool advancing_ = false;
  bool unwanted_input_ = false;
  std::uint8_t pieces_ = 0;
};

} // namespace troupe::http
