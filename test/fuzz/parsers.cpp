#include "targets.hpp"
#include <troupe/codec/byte_size.hpp>
#include <troupe/core/text.hpp>
#include <troupe/core/timestamp.hpp>
#include <troupe/core/trace_context.hpp>
#include <troupe/cron/schedule.hpp>
#include <troupe/memcache/protocol.hpp>
#include <troupe/net/server_url.hpp>
#include <troupe/postgres/placeholders.hpp>
#include <troupe/rpc/endpoint.hpp>
#include <troupe/rpc/frame.hpp>
#include <troupe/rpc/gzip.hpp>

namespace troupe::fuzz {
namespace {

using namespace std::chrono_literals;

struct every_shape {
  std::string text;
  std::int64_t number = 0;
  std::uint8_t small = 0;
  std::optional<bool> flag;
  std::vector<std::int64_t> numbers;
  std::map<std::string, blob> parts;
  timestamp when;
  duration span{};
  std::vector<every_shape> inner;
};
BOOST_DESCRIBE_STRUCT(every_shape, (),
                      (text, number, small, flag, numbers, parts, when, span, inner))

/// Empty if `work` refuses with an error of that kind.
template <class Work>
auto unless_refused(Work work, error_kind kind = error_kind::invalid)
    -> std::optional<decltype(work())> {
  try {
    return work();
  } catch (const error& failure) {
    expect(failure.kind() == kind && !failure.message().empty(), "a refusal is of its kind");
    return std::nullopt;
  }
}

void check_payload(rpc::encoding format, std::string_view bytes) {
  const auto encoded = [&](const every_shape& value) {
    rpc::payload made{format, {}};
    rpc::detail::write(made, value);
    return made.bytes;
  };
  const auto read = unless_refused([&] { return rpc::detail::read<every_shape>(format, bytes); });
  if (!read || (format != rpc::encoding::json && format != rpc::encoding::msgpack))
    return;
  const auto once = encoded(*read);
  expect(encoded(rpc::detail::read<every_shape>(format, once)) == once,
         "what was read is written as it is read");
}

} // namespace

void rpc_frames(std::string_view input) {
  constexpr std::size_t max_size = 1 << 16;
  // Few inputs get as far as a frame's body, so each is a body too.
  check_payload(rpc::encoding::msgpack, input);
  check_payload(rpc::encoding::json, input);
  const auto read =
      unless_refused([&] { return rpc::frame::parse(input, max_size); }).value_or(std::nullopt);
  if (!read)
    return;
  expect(read->size() <= std::min(input.size(), max_size), "a frame lies within its input");
  expect(!rpc::frame::parse(input.substr(0, read->size() - 1), max_size), "a part is no frame");
  net::buffer written;
  read->write(written);
  const auto again = rpc::frame::parse(written.view(), max_size);
  expect(again && again->sequence == read->sequence && again->service == read->service &&
             again->method == read->method && again->metadata == read->metadata &&
             again->body == read->body,
         "a frame is written as it is read");
  expect(read->failure().status() >= 400, "any metadata gives an error");
  const auto body = unless_refused([&] {
    return read->is_gzipped ? rpc::gunzip(read->body, max_size) : std::string{read->body};
  });
  expect(!body || body->size() <= max_size, "an expanded body keeps to the limit");
  if (body)
    check_payload(read->format, *body);
}

void plain_values(std::string_view input) {
  if (const auto read = parse_duration(input))
    expect(*read >= 0s && parse_duration(format_duration(*read)) == read, "a duration comes back");
  if (const auto read = parse_byte_size(input))
    expect(parse_byte_size(format_byte_size(*read)) == read, "a size comes back");
  if (const auto read = parse_timestamp(input);
      read && unless_refused([&] { return checked_timestamp(*read); }))
    expect(parse_timestamp(format_timestamp(*read)) == read, "a timestamp comes back");
  if (const auto read = net::address::parse(input))
    expect(net::address::parse(read->text()) == read, "an address comes back");
  if (const auto read = trace_context::parse(input))
    expect(trace_context::parse(read->traceparent()).value().id == read->id, "a trace comes back");
  if (rpc::location read; read.read_query(input)) {
    rpc::location again;
    expect(again.read_query(read.query()) && again == read, "an endpoint's labels come back");
  }
  if (const auto read = unless_refused([&] { return net::server_url::parse(input, 1); }))
    for (const auto& each : read->servers)
      expect(net::address::parse(each.text()) == each, "a URL's servers are addresses");
  net::masked_url(std::string{input});
  const auto numbered = postgres_driver::number_placeholders(input);
  expect(input.contains('?') || numbered == input,
         "a statement with no placeholder stays as it is");
}

void cron_lines(std::string_view input) {
  constexpr std::string_view zones[] = {"UTC", "Europe/Berlin", "Australia/Lord_Howe",
                                        "America/Sao_Paulo", "Pacific/Apia"};
  // What follows the first line picks a zone, and a moment between 1970 and 2106.
  const auto line = take_until(input, '\n');
  const auto choice = std::hash<std::string_view>{}(input);
  std::optional<cron_schedule> schedule;
  try {
    schedule.emplace(line, zones[(choice >> 32) % std::size(zones)]);
  } catch (const std::invalid_argument&) {
    return;
  }
  const cron_slot start{std::chrono::seconds{choice % (std::uint64_t{1} << 32)}};
  const auto next = schedule->next_after(start);
  expect(next > start, "the next slot is later");
  expect(schedule->next_after(next - 1s) == next &&
             schedule->next_after(start + (next - start) / 2) == next,
         "no slot lies between a moment and its next");
}

void memcache_replies(std::string_view input) {
  const auto parse = [](std::string_view bytes) {
    return unless_refused([&] { return memcache_driver::parse_part(bytes); },
                          error_kind::unreachable)
        .value_or(std::nullopt);
  };
  while (const auto part = parse(input)) {
    expect(part->size >= part->line.size() + part->value.size() + 2 && part->size <= input.size(),
           "a part lies within its input");
    expect(!memcache_driver::parse_part(input.substr(0, part->size - 1)), "less is awaited");
    expect(parse(input.substr(0, part->size)).value().value == part->value, "more changes nothing");
    input.remove_prefix(part->size);
  }
}

} // namespace troupe::fuzz
