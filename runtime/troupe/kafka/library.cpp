#include "troupe/kafka/library.hpp"

#include "troupe/core/handoff.hpp"
#include "troupe/core/text.hpp"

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
  std::string servers;
  for (const auto& each : url.servers)
    servers.append(servers.empty() ? "" : ",").append(each.text());
  given_ = {{"bootstrap.servers", servers},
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

client::client(rd_kafka_type_t type, owned<rd_kafka_conf_t> config, logger log,
               event_handler on_event)
    : log_(std::move(log)), on_event_(std::move(on_event)) {
  rd_kafka_conf_set_opaque(config.get(), this);
  rd_kafka_conf_set_log_cb(
      config.get(), [](const rd_kafka_t* from, int severity, const char* area, const char* text) {
        // Each failure to connect has a line, and the properties of both kinds of client are set.
        const bool is_routine = severity > 4 || std::string_view{area} == "FAIL" ||
                                std::string_view{area} == "CONFWARN";
        static_cast<const client*>(rd_kafka_opaque(from))
            ->log_.log(is_routine ? log_level::debug : log_level::warn, {}, "{}", text);
      });
  if (on_event_)
    rd_kafka_conf_set_background_event_cb(
        config.get(), [](rd_kafka_t*, rd_kafka_event_t* event, void* self) {
          static_cast<const client*>(self)->on_event_(*owned<rd_kafka_event_t>{event});
        });
  char why[512];
  handle_ = rd_kafka_new(type, config.get(), why, sizeof why);
  if (handle_ == nullptr)
    throw invalid(why);
  std::ignore = config.release();
  if (on_event_)
    rd_kafka_queue_forward(owned<rd_kafka_queue_t>{rd_kafka_queue_get_main(handle_)}.get(),
                           owned<rd_kafka_queue_t>{rd_kafka_queue_get_background(handle_)}.get());
}

client::~client() {
  rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

task<bool> dispose(std::shared_ptr<client> last, time_point deadline) {
  const handoff<bool> ended;
  loop::here().host().start_thread("kafka", [last = std::move(last), ended]() mutable {
    last.reset();
    ended.give(true);
  });
  co_return (co_await ended.take(deadline, condition::on_cancel::keep_waiting)).has_value();
}

} // namespace troupe::kafka_driver
