#include "troupe/memcache/connection.hpp"

#include "troupe/core/wording.hpp"
#include "troupe/memcache/protocol.hpp"

namespace troupe::memcache_driver {

task<> connection::greet(time_point deadline) {
  if (const auto& login = login_.reveal(); !login.empty()) {
    // A server that wants no login would store it as a value, for anybody to read.
    if ((co_await ask("version\r\n", deadline)).starts_with("VERSION"))
      throw unauthorized("the server takes no login");
    if (co_await ask(fmt::format("set login 0 0 {}\r\n{}\r\n", login.size(), login), deadline) !=
        "STORED")
      throw unauthorized("the server refuses the login");
  }
  const auto answer = co_await ask("version\r\n", deadline);
  if (answer.starts_with("CLIENT_ERROR"))
    throw unauthorized("the server wants a login");
  if (!answer.starts_with("VERSION"))
    throw unreachable("the server says " + quote(answer));
}

task<std::string> connection::ask(std::string command, time_point deadline) {
  output.append(command);
  for (;;) {
    co_await exchange(deadline);
    if (const auto part = parse_part(input.view())) {
      std::string line{part->line};
      input.consume(part->size);
      co_return line;
    }
  }
}

void connection::encode(backend::call& made) {
  const auto& wanted = static_cast<const request&>(made);
  output.append(wanted.line);
  if (wanted.value) {
    output.append(*wanted.value);
    output.append("\r\n");
  }
}

void connection::parse() {
  while (const auto part = parse_part(input.view())) {
    const auto line = part->line;
    // After these, the server may have taken a value for commands.
    if (load() == 0 || line.starts_with("ERROR") ||
        (line.starts_with("CLIENT_ERROR") && !line.contains("non-numeric")))
      throw unreachable("the server says " + quote(line));
    auto* asker = head<request>();
    if (!part->key.empty()) {
      if (asker != nullptr)
        asker->found.emplace_back(part->key,
                                  memcache::item{std::string{part->value}, part->version});
    } else if (line.contains("_ERROR")) {
      answered(std::make_exception_ptr(memcache_error{std::string{line}}));
    } else {
      if (asker != nullptr)
        asker->verdict = line;
      answered();
    }
    input.consume(part->size);
  }
}

} // namespace troupe::memcache_driver
