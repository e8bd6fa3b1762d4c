#include "troupe/kafka/cluster.hpp"

#include "troupe/core/wording.hpp"

#include <algorithm>

namespace troupe::kafka_driver {
namespace {

constexpr std::uint16_t default_port = 9092;

/// What the guarantees, or the driver's own work, rest on.
constexpr std::string_view fixed_properties[] = {"acks",
                                                 "request.required.acks",
                                                 "enable.idempotence",
                                                 "enable.auto.commit",
                                                 "auto.commit.enable",
                                                 "enable.auto.offset.store",
                                                 "group.id",
                                                 "transactional.id",
                                                 "delivery.report.only.error",
                                                 "enabled_events",
                                                 "bootstrap.servers",
                                                 "metadata.broker.list",
                                                 "message.timeout.ms",
                                                 "delivery.timeout.ms",
                                                 "enable.partition.eof",
                                                 "auto.offset.reset",
                                                 "auto.commit.interval.ms"};

void set_property(rd_kafka_conf_t& config, const std::string& name, const std::string& value) {
  char why[512];
  const auto verdict = rd_kafka_conf_set(&config, name.c_str(), value.c_str(), why, sizeof why);
  if (verdict == RD_KAFKA_CONF_UNKNOWN)
    throw invalid(
        fmt::format("has the option {}, which is no property of librdkafka", quote(name)));
  if (verdict != RD_KAFKA_CONF_OK)
    throw invalid(fmt::format("has a wrong value for {}: {}", name, why));
}

} // namespace

cluster::cluster(const component_config& config)
    : timeout_(config.timeout.value_or(backend::default_timeout)) {
  const auto url = backend::url_of(config, default_port);
  url.expect_servers();
  if (!url.path.empty())
    throw invalid("must have no path");
  if (config.pool_size)
    throw invalid("is for Kafka, which has a connection for each broker and takes no pool_size");
  std::vector<std::string> servers;
  servers.reserve(url.servers.size());
  for (const auto& each : url.servers)
    servers.push_back(each.text());
  given_ = {{"bootstrap.servers", fmt::format("{}", fmt::join(servers, ","))},
            {"client.id", "troupe"},
            {"socket.keepalive.enable", "true"},
            {"socket.nagle.disable", "true"},
            {"reconnect.backoff.max.ms", "1000"},
            {"security.protocol", fmt::format("{}{}", url.user.empty() ? "" : "sasl_",
                                              config.tls ? "ssl" : "plaintext")}};
  if (!url.user.empty())
    given_.insert(given_.end(), {{"sasl.mechanism", "PLAIN"},
                                 {"sasl.username", url.user},
                                 {"sasl.password", url.password.reveal()}});
  else if (!url.password.empty())
    throw invalid("has a password but no user");
  if (config.tls)
    for (const auto& [name, file] : {std::pair{"ssl.ca.location", config.tls->ca_file},
                                     {"ssl.certificate.location", config.tls->certificate},
                                     {"ssl.key.location", config.tls->key}})
      if (!file.empty())
        given_.emplace_back(name, file);
  for (const auto& [name, value] : url.options) {
    if (std::ranges::any_of(fixed_properties, [&](auto fixed) {
          return name == fixed || name == fmt::format("topic.{}", fixed);
        }))
      throw invalid(fmt::format("sets {}, which the driver sets itself", name));
    given_.emplace_back(name, value);
  }
}

owned<rd_kafka_conf_t> cluster::configure(const properties& defaults) const {
  owned<rd_kafka_conf_t> made{rd_kafka_conf_new()};
  for (const auto* list : {&defaults, &given_})
    for (const auto& [name, value] : *list)
      set_property(*made, name, value);
  return made;
}

} // namespace troupe::kafka_driver
