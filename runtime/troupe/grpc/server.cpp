#include "troupe/grpc/grpc.hpp"
#include "troupe/grpc/server_call.hpp"
#include "troupe/net/acceptor.hpp"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/codegen/server_callback_handlers.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_builder.h>

#include <list>
#include <mutex>

namespace troupe::grpc_driver {
namespace {

using namespace std::chrono_literals;

constexpr metric_definition requests_metric{metric_kind::counter, "troupe_grpc_requests_total",
                                            "gRPC calls answered, by method."};
constexpr metric_definition request_seconds{
    metric_kind::histogram, "troupe_grpc_request_duration_seconds",
    "From a gRPC call's arrival to its status.", latency_buckets};
constexpr duration health_period = 100ms;
/// For the last replies to go out, before the streams that watch the health are cut.
constexpr duration closing_grace = 200ms;

using call_ptr = std::shared_ptr<server_call>;

/// Registers a service as generated code does, but with each method's bytes left to Troupe.
class raw_service final : public ::grpc::Service {
public:
  using reactor_maker =
      std::function<server_reactor*(::grpc::CallbackServerContext&, const std::string& path)>;

  void add(std::string path, const reactor_maker& make) {
    namespace internal = ::grpc::internal;
    const auto& kept = paths_.emplace_back(std::move(path));
    AddMethod(
        new internal::RpcServiceMethod{kept.c_str(), internal::RpcMethod::BIDI_STREAMING, nullptr});
    MarkMethodRawCallback(static_cast<int>(paths_.size()) - 1,
                          new internal::CallbackBidiHandler<::grpc::ByteBuffer, ::grpc::ByteBuffer>{
                              [make, &kept](::grpc::CallbackServerContext* context) {
                                return make(*context, kept);
                              }});
  }

private:
  std::list<std::string> paths_;
};

/// What gRPC's threads use. Destroying it blocks until they are done with it.
struct engine {
  std::list<raw_service> services;
  std::unique_ptr<::grpc::experimental::ExternalConnectionAcceptor> intake;
  std::unique_ptr<::grpc::Server> server;
};

class server final : public grpc_port {
public:
  explicit server(grpc_setting setting) : setting_(std::move(setting)) {}

  ~server() override {
    close();
    give_up_handlers();
    drop_connections();
    *self_ = nullptr;
  }

  std::shared_ptr<const grpc_registry>
  enroll(const unique_function<void(grpc_registry&)>& fill) override {
    const auto made = std::make_shared<grpc_registry>();
    fill(*made);
    if (made->services().empty())
      return nullptr;
    if (!acceptor_)
      start(*made);
    return made;
  }

  void serve(const grpc_registry& methods, task_group& handlers) override {
    methods_ = &methods;
    handlers_ = &handlers;
    streams_end_.cancel();
    publish();
    for (const auto& each : std::list{calls_})
      if (methods_ != nullptr && each->is_waiting())
        run(*each);
  }

  void hold() override {
    if (std::exchange(methods_, nullptr) != nullptr)
      streams_end_.set(after(home_.now(), setting_.options.limits.request_timeout / 4));
    publish();
  }

  void close() override {
    if (std::exchange(is_closing_, true) || !engine_)
      return;
    acceptor_->close();
    engine_->server->GetHealthCheckService()->Shutdown();
    for (const auto& each : std::list{calls_})
      if (each->is_waiting())
        each->finish(net::service_stopping());
    // It tells the clients to go away, and returns once they have or every call has been cut.
    home_.host().start_thread(
        "grpc", [kept = engine_, self = self_, home = home_.shared_from_this()]() mutable {
          kept->server->Shutdown();
          home->post([kept = std::move(kept), self] {
            if (*self != nullptr)
              (*self)->on_shut_down();
          });
        });
    note_quiet();
  }

  bool drained() const noexcept override { return !engine_; }

  void give_up_handlers() override {
    for (const auto& each : std::list{calls_})
      if (each->is_running())
        each->give_up();
  }

  std::size_t drop_connections() override {
    if (engine_)
      grpc_server_cancel_all_calls(engine_->server->c_server());
    return calls_.size();
  }

private:
  std::shared_ptr<::grpc::ServerCredentials> credentials() const {
    const auto& files = setting_.options.tls;
    if (!files)
      return ::grpc::InsecureServerCredentials();
    ::grpc::SslServerCredentialsOptions options;
    options.pem_key_cert_pairs.push_back({pem_in(*files->key), pem_in(*files->certificate)});
    return ::grpc::SslServerCredentials(options);
  }

  /// Troupe accepts the connections, so that instances share the port and it outlives restarts.
  void start(const grpc_registry& methods) {
    static std::once_flag once;
    std::call_once(once, [] {
      ::grpc::EnableDefaultHealthCheckService(true);
      ::grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    });
    acceptor_.emplace(home_, setting_.source, setting_.outputs.log, [this](net::arrival accepted) {
      if (accepted.is_surplus)
        return;
      ::grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
      connection.fd = accepted.socket.release();
      engine_->intake->HandleNewConnection(&connection);
      ++accepted_;
      publish_load();
    });
    const auto made = std::make_shared<engine>();
    ::grpc::ServerBuilder builder;
    builder.SetMaxReceiveMessageSize(static_cast<int>(setting_.options.limits.max_message.bytes));
    for (const auto& [name, paths] : methods.services()) {
      names_.push_back(name);
      auto& service = made->services.emplace_back();
      for (const auto& [path, method] : paths)
        service.add(path, reactor_maker());
      builder.RegisterService(&service);
    }
    made->intake = builder.experimental().AddExternalConnectionAcceptor(
        ::grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, credentials());
    made->server = builder.BuildAndStart();
    if (!made->server) {
      acceptor_.reset();
      throw internal("gRPC cannot start its server");
    }
    engine_ = made;
    publish();
  }

  raw_service::reactor_maker reactor_maker() {
    return [self = self_, home = home_.shared_from_this()](::grpc::CallbackServerContext& context,
                                                           const std::string& path) {
      // If the loop has closed, dropping this still ends the call.
      struct refuser {
        void operator()(server_call* call) const { call->finish(net::service_stopping()); }
      };
      const auto call = server_call::make(home, context, path);
      home->post(
          [self, call, pending = std::unique_ptr<server_call, refuser>{call.get()}]() mutable {
            if (*self != nullptr)
              (*self)->take(pending.release()->shared_from_this());
          });
      return call.get();
    };
  }

  void take(const call_ptr& call) {
    const auto& limits = setting_.options.limits;
    const auto& outputs = setting_.outputs;
    auto meter = meters_.find(call->path());
    if (meter == meters_.end())
      meter = meters_
                  .emplace(call->path(), status_meter{outputs.metrics,
                                                      outputs.owner,
                                                      requests_metric,
                                                      request_seconds,
                                                      {{"method", call->path()}}})
                  .first;
    call->admit(meter->second, limits.request_timeout,
                [this, self = self_, place = calls_.insert(calls_.end(), call)] {
                  if (*self == nullptr)
                    return;
                  calls_.erase(place);
                  note_quiet();
                });
    if (calls_.size() > limits.max_requests)
      call->finish(overloaded("overloaded: too many calls are waiting"));
    else if (methods_ != nullptr)
      run(*call);
    else if (is_closing_)
      call->finish(net::service_stopping());
  }

  void run(server_call& call) {
    if (const auto* method = methods_->find(call.path()))
      call.run(*method, *handlers_, setting_.outputs);
    else
      call.finish(error{50100, call.path() + " is not implemented"});
  }

  void note_quiet() {
    if (is_closing_ && engine_ && calls_.empty())
      tick_.set(home_.now() + closing_grace);
  }

  void on_tick() {
    if (!is_closing_)
      publish();
    else if (calls_.empty())
      drop_connections();
  }

  /// Calls wait for the next instance, and a stream that never ends must not use up their time.
  void end_streams() {
    for (const auto& each : std::list{calls_})
      if (each->is_streaming())
        each->finish(outcome_unknown("the service is restarting"));
  }

  void on_shut_down() {
    engine_.reset();
    setting_.changed.notify();
  }

  /// gRPC does not tell when a connection ends, so instances take turns.
  void publish_load() { acceptor_->set_load(accepted_, methods_ != nullptr); }

  void publish() {
    if (!engine_ || is_closing_)
      return;
    publish_load();
    tick_.set(home_.now() + health_period);
    const bool is_ready = methods_ != nullptr && !setting_.process->unready();
    if (std::exchange(is_ready_, is_ready) != is_ready)
      for (const auto& name : names_)
        engine_->server->GetHealthCheckService()->SetServingStatus(name, is_ready);
  }

  loop& home_ = loop::here();
  grpc_setting setting_;
  /// For what gRPC's threads post; only the loop follows it.
  std::shared_ptr<server*> self_ = std::make_shared<server*>(this);
  std::shared_ptr<engine> engine_;
  std::optional<net::acceptor> acceptor_;
  std::size_t accepted_ = 0;
  /// The empty name stands for the whole server.
  std::vector<std::string> names_{""};
  std::map<std::string, status_meter> meters_;
  std::list<call_ptr> calls_;
  const grpc_registry* methods_ = nullptr;
  task_group* handlers_ = nullptr;
  timer tick_{home_, [this] { on_tick(); }};
  timer streams_end_{home_, [this] { end_streams(); }};
  std::optional<bool> is_ready_;
  bool is_closing_ = false;
};

} // namespace
} // namespace troupe::grpc_driver

std::unique_ptr<troupe::grpc_port> troupe::grpc::make_port(grpc_setting setting) {
  return std::make_unique<grpc_driver::server>(std::move(setting));
}
