// libh2o on one thread, giving the same replies as the demo's hello route and as subject_web.cpp.
// It also swallows traces. Given a URL, it relays /forward there; given a certificate and its key,
// it speaks TLS.

#define H2O_USE_LIBUV 0
#include <boost/json.hpp>

#include <h2o.h>

#include <array>
#include <csignal>
#include <random>
#include <string_view>

namespace {

constexpr std::string_view hello_path = "/api/v1/hello/";

void reply(h2o_req_t* req, std::string_view type, h2o_iovec_t body) {
  static std::mt19937_64 random{std::random_device{}()};
  constexpr std::size_t id_size = 16;
  auto* id = static_cast<char*>(h2o_mem_alloc_pool(&req->pool, id_size));
  auto bits = random();
  for (std::size_t i = 0; i < id_size; ++i, bits >>= 4)
    id[i] = "0123456789abcdef"[bits & 15];
  req->res.status = 200;
  req->res.reason = "OK";
  req->res.content_length = body.len;
  h2o_add_header(&req->pool, &req->res.headers, H2O_TOKEN_CONTENT_TYPE, nullptr, type.data(),
                 type.size());
  h2o_add_header_by_str(&req->pool, &req->res.headers, H2O_STRLIT("x-request-id"), 0, nullptr, id,
                        id_size);
  static h2o_generator_t generator{};
  h2o_start_response(req, &generator);
  h2o_send(req, &body, 1, H2O_SEND_STATE_FINAL);
}

int hello(h2o_handler_t* /*self*/, h2o_req_t* req) {
  const auto name = std::string_view{req->path_normalized.base, req->path_normalized.len}.substr(
      hello_path.size());
  std::array parts{h2o_iovec_init(H2O_STRLIT(R"({"message":"Hello, )")),
                   h2o_iovec_init(name.data(), name.size()), h2o_iovec_init(H2O_STRLIT(R"(!"})"))};
  reply(req, "application/json", h2o_concat_list(&req->pool, parts.data(), parts.size()));
  return 0;
}

int plaintext(h2o_handler_t* /*self*/, h2o_req_t* req) {
  reply(req, "text/plain; charset=utf-8", h2o_iovec_init(H2O_STRLIT("Hello, World!")));
  return 0;
}

int echo(h2o_handler_t* /*self*/, h2o_req_t* req) {
  reply(req, "text/plain; charset=utf-8", req->entity);
  return 0;
}

/// With Boost.JSON at its quickest: into one block of memory, and from there to text.
int recode(h2o_handler_t* /*self*/, h2o_req_t* req) {
  static std::array<unsigned char, 1 << 20> block;
  boost::json::monotonic_resource memory{block.data(), block.size()};
  const auto text =
      boost::json::serialize(boost::json::parse({req->entity.base, req->entity.len}, &memory));
  reply(req, "application/json", h2o_strdup(&req->pool, text.data(), text.size()));
  return 0;
}

void on_connections(h2o_socket_t* listener, const char* failure) {
  if (failure != nullptr)
    return;
  while (auto* socket = h2o_evloop_socket_accept(listener))
    h2o_accept(static_cast<h2o_accept_ctx_t*>(listener->data), socket);
}

} // namespace

/// Prints the port that it listens on.
int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  h2o_globalconf_t config;
  h2o_config_init(&config);
  config.server_name = {}; // Troupe sends no Server header.
  auto* host = h2o_config_register_host(&config, h2o_iovec_init(H2O_STRLIT("default")), 65535);
  const auto route = [&](const std::string& path, int (*handler)(h2o_handler_t*, h2o_req_t*)) {
    h2o_create_handler(h2o_config_register_path(host, path.c_str(), 0), sizeof(h2o_handler_t))
        ->on_req = handler;
  };
  route(std::string{hello_path}, hello);
  route("/plaintext", plaintext);
  route("/v1/traces", plaintext);
  route("/echo", echo);
  route("/recode", recode);
  if (h2o_url_t upstream; argc == 2 && h2o_url_parse(argv[1], SIZE_MAX, &upstream) == 0) {
    h2o_proxy_config_vars_t proxy{};
    proxy.io_timeout = proxy.keepalive_timeout = 10'000;
    h2o_proxy_register_reverse_proxy(h2o_config_register_path(host, "/forward", 0), &upstream,
                                     &proxy);
  }
  // Last, since h2o tries its paths in order.
  for (int i = 0; i < 500; ++i)
    route("/api/v2/resource" + std::to_string(i) + "/", plaintext);
  h2o_context_t context;
  h2o_context_init(&context, h2o_evloop_create(), &config);
  h2o_accept_ctx_t acceptor{};
  acceptor.ctx = &context;
  acceptor.hosts = config.hosts;
  if (argc == 3) {
    acceptor.ssl_ctx = SSL_CTX_new(TLS_server_method());
    if (SSL_CTX_use_certificate_chain_file(acceptor.ssl_ctx, argv[1]) != 1 ||
        SSL_CTX_use_PrivateKey_file(acceptor.ssl_ctx, argv[2], SSL_FILETYPE_PEM) != 1)
      return 1;
  }

  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* raw = reinterpret_cast<sockaddr*>(&address);
  const int socket = ::socket(AF_INET, SOCK_STREAM, 0);
  if (socket < 0 || bind(socket, raw, size) != 0 || listen(socket, SOMAXCONN) != 0 ||
      getsockname(socket, raw, &size) != 0)
    return 1;
  std::printf("%d\n", ntohs(address.sin_port));
  std::fflush(stdout);

  auto* listener = h2o_evloop_socket_create(context.loop, socket, H2O_SOCKET_FLAG_DONT_READ);
  listener->data = &acceptor;
  h2o_socket_read_start(listener, on_connections);
  while (h2o_evloop_run(context.loop, INT32_MAX) == 0) {
  }
}
