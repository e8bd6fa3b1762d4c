// An echo on grpc++'s asynchronous API, with one thread and one queue. With no arguments it serves,
// and prints its port. `grpc_peer ADDRESS SECONDS COUNT SIZE` calls, and prints its calls a second.

#include "tally.grpc.pb.h"

#include <fmt/format.h>

#include <grpcpp/grpcpp.h>

namespace {

using test::Number;
using test::Tally;

struct served_call {
  served_call(Tally::AsyncService& service, grpc::ServerCompletionQueue& queue) {
    service.RequestEcho(&context, &request, &writer, &queue, &queue, this);
  }

  grpc::ServerContext context;
  Number request;
  grpc::ServerAsyncResponseWriter<Number> writer{&context};
  bool is_answered = false;
};

void serve() {
  Tally::AsyncService service;
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
      .RegisterService(&service);
  const auto queue = builder.AddCompletionQueue();
  const auto server = builder.BuildAndStart();
  fmt::print("{}\n", port);
  std::fflush(stdout);
  for (int i = 0; i < 128; ++i)
    new served_call{service, *queue};
  void* tag = nullptr;
  for (bool ok = false; queue->Next(&tag, &ok);) {
    auto* call = static_cast<served_call*>(tag);
    if (ok && !std::exchange(call->is_answered, true)) {
      new served_call{service, *queue};
      call->writer.Finish(call->request, grpc::Status::OK, call);
    } else {
      delete call;
    }
  }
}

struct made_call {
  made_call(Tally::Stub& stub, const Number& request, grpc::CompletionQueue& queue)
      : reader(stub.AsyncEcho(&context, request, &queue)) {
    reader->Finish(&reply, &status, this);
  }

  grpc::ClientContext context;
  Number reply;
  grpc::Status status;
  std::unique_ptr<grpc::ClientAsyncResponseReader<Number>> reader;
};

double rate_of(Tally::Stub& stub, std::chrono::milliseconds span, int count,
               const Number& request) {
  grpc::CompletionQueue queue;
  const auto began = std::chrono::steady_clock::now();
  for (int i = 0; i < count; ++i)
    new made_call{stub, request, queue};
  double calls = 0;
  void* tag = nullptr;
  for (bool ok = false; count > 0 && queue.Next(&tag, &ok); ++calls) {
    const std::unique_ptr<made_call> ended{static_cast<made_call*>(tag)};
    if (!ended->status.ok() || ended->reply.note() != request.note())
      throw std::runtime_error{"a call failed: " + ended->status.error_message()};
    if (std::chrono::steady_clock::now() - began < span)
      new made_call{stub, request, queue};
    else
      --count;
  }
  return calls / std::chrono::duration<double>{std::chrono::steady_clock::now() - began}.count();
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    serve();
    return 0;
  }
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto stub = Tally::NewStub(
      grpc::CreateCustomChannel(argv[1], grpc::InsecureChannelCredentials(), arguments));
  Number request;
  request.set_note(std::string(std::stoul(argv[4]), 'x'));
  rate_of(*stub, std::chrono::milliseconds{200}, std::stoi(argv[3]), request);
  fmt::print("{}\n",
             rate_of(*stub, std::chrono::seconds{std::stoi(argv[2])}, std::stoi(argv[3]), request));
}
