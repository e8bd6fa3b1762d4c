#pragma once

#include "troupe/backend/stream_connection.hpp"
#include "troupe/memcache/memcache.hpp"

namespace troupe::memcache_driver {

struct request : backend::call {
  /// With its line end.
  std::string line;
  /// What a storage command stores.
  std::optional<std::string> value;

  // -- the reply --------------------------------------------------------------------------------

  std::vector<std::pair<std::string, memcache::item>> found;
  /// The last line, such as "STORED".
  std::string verdict;
};

class connection final : public backend::stream_connection {
public:
  /// `login` is "USER PASSWORD", or empty.
  connection(backend::stream_target target, secret login)
      : stream_connection(std::move(target)), login_(std::move(login)) {}

private:
  task<> greet(time_point deadline) override;
  void encode(backend::call& made) override;
  void encode_ping() override { output.append("version\r\n"); }
  void parse() override;

  task<std::string> ask(std::string command, time_point deadline);

  secret login_;
};

} // namespace troupe::memcache_driver
