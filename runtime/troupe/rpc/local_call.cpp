#include "troupe/rpc/local_call.hpp"

#include "troupe/core/handoff.hpp"
#include "troupe/rpc/door.hpp"

namespace troupe::rpc {
namespace {

class local_caller final : public responder {
public:
  local_caller(const frame& sent, handoff<answer> reply)
      : request(sent.kept_in(bytes_)), reply_(std::move(reply)) {}

  /// The door was shut, or its loop closed.
  ~local_caller() override { tell({answer::fate::unrun}); }

  void respond(const frame& response) override { tell(answer::of(response)); }

  void tell(answer outcome) {
    if (!std::exchange(has_told_, true))
      reply_.give(std::move(outcome));
  }

private:
  std::string bytes_;

public:
  const frame request;

private:
  handoff<answer> reply_;
  bool has_told_ = false;
};

} // namespace

task<answer> call_through(std::shared_ptr<door> entry, frame request, time_point deadline) {
  const handoff<answer> reply;
  auto& callee = *entry->home;
  callee.post([entry = std::move(entry), caller = std::make_shared<local_caller>(request, reply)] {
    if (entry->calls == nullptr)
      return;
    if (caller->request.is_oneway)
      caller->tell({answer::fate::replied});
    entry->calls->take(caller->request, caller);
  });
  co_return (co_await reply.take(deadline)).value_or(answer{});
}

} // namespace troupe::rpc
