#include "troupe/kafka/consumer.hpp"

#include "troupe/core/text.hpp"

#include <ranges>

namespace troupe::kafka_driver {
namespace {

using namespace std::chrono_literals;

/// With the default `drain`, within the time that Blocks get of the default shutdown.
constexpr duration leaving_time = 2s;
constexpr auto keep_waiting = condition::on_cancel::keep_waiting;

std::span<const rd_kafka_topic_partition_t> entries(const rd_kafka_topic_partition_list_t* list) {
  return list != nullptr ? std::span{list->elems, static_cast<std::size_t>(list->cnt)}
                         : std::span<rd_kafka_topic_partition_t>{};
}

void expect_success(rd_kafka_resp_err_t code) {
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
    throw internal(rd_kafka_err2str(code));
}

rd_kafka_resp_err_t code_of(rd_kafka_error_t* returned) {
  return rd_kafka_error_code(owned<rd_kafka_error_t>{returned}.get());
}

} // namespace

consumer::consumer(std::shared_ptr<producer> shared, kafka_consumer_options options,
                   record_handler handler, fiber_ptr owner)
    : shared_{std::move(shared), std::move(options), std::move(handler)}, owner_(std::move(owner)) {
  const auto& given = shared_.options;
  if (given.group.empty() || given.topics.empty() || given.attempts < 1)
    throw std::invalid_argument{"a consumer needs a group, a topic and at least one attempt"};
  if (!given.dead_letter.empty())
    check_topic(given.dead_letter);
  if (std::ranges::contains(given.topics, given.dead_letter))
    throw std::invalid_argument{"a consumer cannot read its own dead-letter topic"};
}

task<> consumer::run() {
  try {
    join();
    co_await serve(false, never);
  } catch (...) {
    failure_ = failure_ ? failure_ : std::current_exception();
  }
  if (client_)
    co_await shield(leave());
  std::rethrow_exception(failure_);
}

void consumer::join() {
  const auto& options = shared_.options;
  auto config =
      shared_.producer->cluster().configure({{"group.id", options.group},
                                             {"auto.offset.reset", "earliest"},
                                             {"enable.auto.offset.store", "false"},
                                             {"auto.commit.interval.ms", "1000"},
                                             {"topic.metadata.refresh.interval.ms", "10000"},
                                             {"queued.max.messages.kbytes", "16384"}});
  rd_kafka_conf_set_events(config.get(), RD_KAFKA_EVENT_REBALANCE | RD_KAFKA_EVENT_OFFSET_COMMIT |
                                             RD_KAFKA_EVENT_ERROR);
  client_ = std::make_shared<client>(RD_KAFKA_CONSUMER, std::move(config), log(),
                                     client::event_handler{});
  rd_kafka_poll_set_consumer(client_->get());
  events_.emplace(owned<rd_kafka_queue_t>{rd_kafka_queue_get_consumer(client_->get())});
  readers_.emplace(owner_, events_->changed());
  const owned<rd_kafka_topic_partition_list_t> topics{rd_kafka_topic_partition_list_new(1)};
  for (const auto& each : options.topics)
    rd_kafka_topic_partition_list_add(topics.get(), each.c_str(), RD_KAFKA_PARTITION_UA);
  expect_success(rd_kafka_subscribe(client_->get(), topics.get()));
}

/// Handles the group's events, until a reader has failed or else until the library has closed.
task<> consumer::serve(bool closing, time_point deadline) {
  auto& home = loop::here();
  while (closing ? rd_kafka_consumer_closed(client_->get()) == 0 && home.now() < deadline
                 : !failure_) {
    const auto event = events_->poll();
    const auto type = rd_kafka_event_type(event.get());
    if (!event) {
      // Polling tells the library that the consumer is alive.
      co_await events_->changed().wait(home.now() + (closing ? 5ms : 500ms));
    } else if (type == RD_KAFKA_EVENT_REBALANCE) {
      co_await rebalance(*event, closing);
    } else if (type == RD_KAFKA_EVENT_OFFSET_COMMIT) {
      on_committed(*event);
    } else if (type == RD_KAFKA_EVENT_FETCH || rd_kafka_event_error_is_fatal(event.get()) != 0) {
      throw internal(fmt::format("the consumer cannot go on: {}",
                                 type == RD_KAFKA_EVENT_FETCH
                                     ? "a record came out of turn"
                                     : rd_kafka_event_error_string(event.get())));
    } else if (const auto code = rd_kafka_event_error(event.get());
               code != RD_KAFKA_RESP_ERR__TRANSPORT &&
               code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
      // The component's ping tells of an outage.
      if (std::string text = rd_kafka_event_error_string(event.get()); text != last_complaint_)
        log().warn("the group {}: {}", shared_.options.group, last_complaint_ = text);
    }
  }
}

task<> consumer::rebalance(rd_kafka_event_t& event, bool closing) {
  auto* handle = client_->get();
  const auto* list = rd_kafka_event_topic_partition_list(&event);
  const bool assigns = rd_kafka_event_error(&event) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
  const bool is_change = std::string_view{rd_kafka_rebalance_protocol(handle)} == "COOPERATIVE";
  if (assigns) {
    if (!closing)
      for (const auto& each : entries(list))
        start_reader(each);
    expect_success(is_change ? code_of(rd_kafka_incremental_assign(handle, list))
                             : rd_kafka_assign(handle, list));
  } else {
    std::vector<partition_key> keys;
    for (const auto& each : entries(list))
      keys.emplace_back(each.topic, each.partition);
    co_await end_readers(std::move(keys));
    expect_success(is_change ? code_of(rd_kafka_incremental_unassign(handle, list))
                             : rd_kafka_assign(handle, nullptr));
  }
  log().info({{"event", assigns ? "assigned" : "revoked"},
              {"group", shared_.options.group},
              {"partitions", assigned_.size()}},
             "the group {} has this consumer read {} partition(s)", shared_.options.group,
             assigned_.size());
}

void consumer::start_reader(const rd_kafka_topic_partition_t& which) {
  const partition_key key{which.topic, which.partition};
  if (assigned_.contains(key))
    return;
  auto reader = std::make_unique<partition_reader>(shared_, *client_->get(), which);
  auto& added = assigned_[key] = {std::move(reader), readers_->add("a Kafka handler")};
  added.running->start([&reader = *added.reader] { return reader.run(); },
                       [this, key](const std::exception_ptr& failure) {
                         if (failure && !failure_ && !is_cancellation(failure))
                           failure_ = failure;
                         assigned_.erase(key);
                         events_->changed().notify();
                       });
}

task<> consumer::end_readers(std::vector<partition_key> keys) {
  const auto ended = [&] {
    std::erase_if(keys, [&](const auto& key) { return !assigned_.contains(key); });
    return keys.empty();
  };
  if (ended())
    co_return;
  for (const auto& key : keys)
    assigned_[key].reader->stop();
  auto& changed = events_->changed();
  if (co_await changed.until(ended, after(loop::here().now(), shared_.options.drain), keep_waiting))
    co_return;
  log().warn("cancels {} handler(s) of the group {}; their records will come again", keys.size(),
             shared_.options.group);
  for (const auto& key : keys)
    assigned_[key].running->cancel();
  co_await changed.until(ended, never, keep_waiting);
}

void consumer::on_committed(rd_kafka_event_t& event) {
  auto code = rd_kafka_event_error(&event);
  for (const auto& each : entries(rd_kafka_event_topic_partition_list(&event)))
    code = code != RD_KAFKA_RESP_ERR_NO_ERROR ? code : each.err;
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR && code != RD_KAFKA_RESP_ERR__NO_OFFSET)
    log().warn("the group {} cannot commit, so records may come again: {}", shared_.options.group,
               rd_kafka_err2str(code));
}

task<> consumer::leave() {
  auto& home = loop::here();
  co_await end_readers(assigned_ | std::views::keys | std::ranges::to<std::vector>());
  try {
    expect_success(code_of(rd_kafka_consumer_close_queue(client_->get(), events_->get())));
    co_await serve(true, home.now() + leaving_time);
    if (rd_kafka_consumer_closed(client_->get()) == 0)
      throw timed_out("no answer within " + format_duration(leaving_time));
  } catch (const error& failure) {
    log().warn({{"event", "down"}}, "cannot leave the group {}, so records may come again: {}",
               shared_.options.group, failure.message());
  }
  readers_.reset();
  events_.reset();
  co_await dispose(std::move(client_), home.now() + 250ms);
}

} // namespace troupe::kafka_driver
