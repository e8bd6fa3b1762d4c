#include "troupe/grpc/unary_call.hpp"

#include "troupe/core/usable_cores.hpp"

#include <pthread.h>

#include <thread>

namespace troupe::grpc_driver {

/// It and its threads last as long as the process, since a call may end after its app.
::grpc::CompletionQueue& unary_call::queue() {
  static auto* const shared = [] {
    auto* made = new ::grpc::CompletionQueue;
    for (auto left = std::clamp<std::size_t>(usable_cores() / 2, 1, 16); left > 0; --left)
      std::thread{[made] {
        pthread_setname_np(pthread_self(), "grpc-replies");
        void* tag = nullptr;
        for (bool ok = false; made->Next(&tag, &ok);)
          static_cast<unary_call*>(tag)->on_done();
      }}.detach();
    return made;
  }();
  return *shared;
}

void unary_call::start(std::shared_ptr<unary_call> self,
                       const std::shared_ptr<::grpc::Channel>& over, const message& request) {
  // The reader lies in the call's own memory, which `context` keeps.
  const auto reader =
      ::grpc::GenericStub{over}.PrepareUnaryCall(&context, path, serialized(request), &queue());
  self_ = std::move(self);
  reader->StartCall();
  reader->Finish(&reply_, &arrived_, this);
}

void unary_call::on_done() {
  const auto home = home_;
  home->post([self = std::move(self_)] {
    self->note_end(std::move(self->arrived_));
    self->changed_.notify();
  });
}

task<> unary_call::read(message& reply) {
  co_await changed_.until([this] { return has_ended(); });
  throw_failure();
  if (!reply_.Valid())
    throw unavailable(50200, "the server sent no reply");
  parse(reply_, reply);
}

} // namespace troupe::grpc_driver
