#include "troupe/observe/log_format.hpp"

#include "troupe/codec/json_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace troupe {
namespace {

constexpr std::string_view own_keys[] = {"time",       "level",    "unit",   "instance",
                                         "request_id", "trace_id", "message"};

std::string_view colour_of(log_level level) {
  switch (level) {
  case log_level::error:
    return "\033[31m";
  case log_level::warn:
    return "\033[33m";
  case log_level::info:
    return "\033[32m";
  default:
    return "\033[2m";
  }
}

void write_json_table(json::format&& out, const log_record& record) {
  const auto member = [&](std::string_view name, const auto& value) {
    out.separate();
    out.member(name);
    codec::encode(out, value);
  };
  out.begin_table(0);
  out.member("time");
  codec::encode(out, record.time);
  member("level", record.level);
  if (!record.unit.empty())
    member("unit", record.unit);
  if (record.instance)
    member("instance", *record.instance);
  if (!record.request_id.empty())
    member("request_id", record.request_id);
  if (!record.trace_id.empty())
    member("trace_id", record.trace_id);
  for (const auto& field : record.fields) {
    out.separate();
    out.key(std::ranges::contains(own_keys, field.name) ? "field_" + field.name : field.name);
    std::visit([&](const auto& value) { codec::encode(out, value); }, field.value);
  }
  member("message", record.message);
  out.end_table();
}

} // namespace

void write_printable(std::string& out, std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = i + 1 < text.size() ? static_cast<unsigned char>(text[i + 1]) : 0;
    if (byte == '\n')
      out += "\\n";
    else if (byte < 0x20 || byte == 0x7f)
      out += fmt::format("\\x{:02x}", byte);
    else if (byte == 0xc2 && next >= 0x80 && next < 0xa0)
      out += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++i]));
    else
      out += text[i];
  }
}

void write_json_line(std::string& out, const log_record& record) {
  write_json_table(json::format{out}, record);
  out += '\n';
}

void write_text_line(std::string& out, const log_record& record, bool colour) {
  const auto style = [&](std::string_view code) { return colour ? code : ""; };
  const auto dim = style("\033[2m");
  const auto plain = style("\033[0m");
  const auto time = format_time(record.time);
  fmt::format_to(std::back_inserter(out), "{}{}Z{} {}{:<5}{} ", dim,
                 time.substr(0, time.size() - 4), plain, style(colour_of(record.level)),
                 name_of(record.level), plain);
  if (!record.unit.empty()) {
    write_printable(out, record.unit);
    if (record.instance.value_or(0) != 0)
      out += fmt::format("#{}", record.instance.value_or(0));
    out += ": ";
  }
  write_printable(out, record.message);
  out += dim;
  const bool is_event = !record.fields.empty() && record.fields.front().name == "event";
  for (const auto& field : std::span{record.fields}.subspan(is_event ? 1 : 0)) {
    const auto value = std::visit([](const auto& any) { return fmt::to_string(any); }, field.value);
    // An event's fields are for programs, and its message mostly says the same.
    if (is_event && std::holds_alternative<std::string>(field.value) &&
        record.message.contains(value))
      continue;
    const bool bare = !value.empty() && value.find_first_of(" \"=") == std::string::npos;
    write_printable(out, fmt::format(" {}={}", field.name, bare ? value : json::encode(value)));
  }
  if (!record.request_id.empty())
    out += " request_id=" + record.request_id;
  if (!record.trace_id.empty())
    out += " trace_id=" + record.trace_id;
  out += plain;
  out += '\n';
}

} // namespace troupe
