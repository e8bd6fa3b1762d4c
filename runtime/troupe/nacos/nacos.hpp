#pragma once

#include "troupe/config/remote_config.hpp"

namespace troupe {

/// Layers a config from a Nacos server over the file. Register it with `app.use<troupe::nacos>()`.
class nacos final : public remote_config {
public:
  static constexpr std::string_view table = "nacos";

  enum class api_version : std::uint8_t { v1, v3 };
  BOOST_DESCRIBE_NESTED_ENUM(api_version, v1, v3)

  /// The `[nacos]` table. It also has `namespace`, which no member can be called.
  struct options {
    required<std::string> url;
    required<std::string> data_id;
    std::string group = "DEFAULT_GROUP";
    api_version api = api_version::v1;
    std::string username;
    secret password;
    duration poll = std::chrono::seconds{1};
    duration timeout = std::chrono::seconds{3};
    std::filesystem::path cache;
    std::filesystem::path ca_file;
    BOOST_DESCRIBE_CLASS(options, (),
                         (url, data_id, group, api, username, password, poll, timeout, cache,
                          ca_file),
                         (), ())
  };

  void read(const codec::reader& in) override;
  codec::outline outline() const override;
  std::string name() const override { return "nacos:" + *options_.data_id; }
  std::filesystem::path cache() const override { return options_.cache; }
  std::unique_ptr<session> open() const override;

private:
  options options_;
  /// Empty for the default one.
  std::string namespace_;
};

} // namespace troupe
