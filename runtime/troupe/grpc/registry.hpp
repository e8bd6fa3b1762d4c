#pragma once

#include "troupe/codec/traits.hpp"
#include "troupe/core/result.hpp"
#include "troupe/core/signature.hpp"
#include "troupe/grpc/stream.hpp"

#include <map>

namespace troupe {

namespace grpc_driver {

/// A call, as its handler's adapter sees it.
class served : public duplex {
public:
  /// Throws `invalid` if there is no message.
  task<> read_only(message& into);

  /// Keeps `sent`, to go out with the status.
  virtual void reply(const message& sent) = 0;
  virtual std::optional<std::string_view> metadata(std::string_view name) const = 0;
};

/// What a handler takes and gives. Without a stream for its replies it returns one.
struct shape {
  const google::protobuf::Descriptor* request;
  const google::protobuf::Descriptor* reply;
  bool streams_requests;
  bool streams_replies;
};

template <class T>
struct inner : std::type_identity<T> {};
template <class T>
struct inner<task<T>> : inner<T> {};
template <class T>
struct inner<result<T>> : inner<T> {};
template <class T>
struct inner<grpc_reader<T>> : inner<T> {};
template <class T>
struct inner<grpc_writer<T>> : inner<T> {};

} // namespace grpc_driver

/// A handler may take one of these as its last parameter.
class grpc_request {
public:
  explicit grpc_request(const grpc_driver::served& call) noexcept : call_(&call) {}

  /// `name` is in lower case.
  std::optional<std::string_view> metadata(std::string_view name) const {
    return call_->metadata(name);
  }

private:
  const grpc_driver::served* call_;
};

/// A service's gRPC methods. A handler takes the request or a `grpc_reader`; then, if it streams
/// its replies, a `grpc_writer`. Otherwise it returns the reply or a `result` of it. It may be a
/// coroutine.
class grpc_registry {
public:
  struct method {
    /// As in "/package.Service/Method".
    std::string path;
    bool is_unary = false;
    /// Empty for a method that has not been added.
    unique_function<task<>(grpc_driver::served&)> run = {};
  };

  /// By the full names of the services, then by their paths.
  using service_map =
      std::map<std::string, std::map<std::string, method, std::less<>>, std::less<>>;

  /// `Service` is the class that protoc has generated. Throws if it has no such method, or one of
  /// other types.
  template <class Service, class F>
  grpc_registry& add(std::string_view name, F f) {
    namespace mp = boost::mp11;
    using grpc_driver::inner;
    static_assert(detail::has_signature<F>, "a gRPC handler names the types of its parameters");
    using signature = detail::signature_of<F>;
    using all = mp::mp_transform<std::remove_cvref_t, typename signature::arguments>;
    using parameters = mp::mp_remove<all, grpc_request>;
    using input = mp::mp_front<parameters>;
    constexpr bool streams_replies = codec::is_a<mp::mp_back<parameters>, grpc_writer>;
    using reply = typename inner<std::conditional_t<streams_replies, mp::mp_back<parameters>,
                                                    typename signature::result>>::type;
    static_assert(std::is_base_of_v<grpc_driver::message, typename inner<input>::type> &&
                      std::is_base_of_v<grpc_driver::message, reply>,
                  "a gRPC handler takes a request or a grpc_reader, and returns a reply or takes a "
                  "grpc_writer");
    insert(Service::service_full_name(), name,
           {inner<input>::type::descriptor(), reply::descriptor(), codec::is_a<input, grpc_reader>,
            streams_replies},
           [f = std::move(f)](grpc_driver::served& call) mutable {
             return run<typename signature::result>(f, call, all{});
           });
    return *this;
  }

  const service_map& services() const noexcept { return services_; }

  /// Null unless it has been added.
  const method* find(std::string_view path) const;

private:
  template <class Parameter>
  static Parameter make(grpc_driver::served& call) {
    if constexpr (std::is_base_of_v<grpc_driver::message, Parameter>)
      return {};
    else
      return Parameter{call};
  }

  template <class T>
  static void respond(grpc_driver::served& call, const T& value) {
    if constexpr (is_result<T>)
      call.reply(value.value());
    else
      call.reply(value);
  }

  template <class Returned, class F, class Input, class... Others>
  static task<> run(F& f, grpc_driver::served& call,
                    boost::mp11::mp_list<Input, Others...> /*parameters*/) {
    std::tuple<Input, Others...> arguments{make<Input>(call), make<Others>(call)...};
    if constexpr (std::is_base_of_v<grpc_driver::message, Input>)
      co_await call.read_only(std::get<0>(arguments));
    if constexpr (std::is_same_v<Returned, task<>>)
      co_await std::apply(f, arguments);
    else if constexpr (is_task<Returned>)
      respond(call, co_await std::apply(f, arguments));
    else
      respond(call, std::apply(f, arguments));
  }

  void insert(const std::string& service, std::string_view name, const grpc_driver::shape& given,
              unique_function<task<>(grpc_driver::served&)> run);

  service_map services_;
};

} // namespace troupe
