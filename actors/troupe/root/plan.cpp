#include "troupe/root/plan.hpp"

#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"
#include "troupe/lifecycle/names.hpp"
#include "troupe/root/needs_check.hpp"

#include <fmt/format.h>

#include <ranges>

namespace troupe {
namespace {

constexpr std::string_view log_styles[] = {"auto", "json", "text"};

void check_tables(const codec::reader& root, const catalog& known) {
  std::vector<std::string_view> tables{"runtime",  "log",       "shutdown",  "node",
                                       "trace",    "discovery", "providers", "components",
                                       "services", "workers"};
  for (const auto& [table, make] : known.remotes)
    tables.emplace_back(table);
  if (constexpr std::string_view nacos = "nacos";
      root.has(nacos) && !known.remotes.contains(nacos)) {
    root[nacos].fail(
        "needs its library: link troupe-nacos and add app.use<troupe::nacos>() to main");
    tables.push_back(nacos);
  }
  root.table(tables);
}

void read_shutdown(const codec::reader& in, shutdown_options& out) {
  codec::decode(in, out);
  if (out.timeout == duration::zero())
    in["timeout"].fail("must be more than zero");
  else if (out.notice >= out.timeout && in.has("notice"))
    in["notice"].fail(fmt::format("must be less than shutdown.timeout, which is {} and includes it",
                                  format_duration(out.timeout)));
  else if (out.notice >= out.timeout)
    out.notice = out.timeout / 5;
}

} // namespace

void log_style::read(const codec::reader& in) {
  if (const auto position = in.choice(log_styles); position && log_styles[*position] != "auto")
    chosen = log_styles[*position] == "json" ? log_format::json : log_format::text;
}

codec::outline log_style::outline() const {
  return {.shape = codec::outline::form::choice,
          .json = json::encode(chosen ? name_of(*chosen) : "auto"),
          .choices = {std::begin(log_styles), std::end(log_styles)}};
}

std::unique_ptr<remote_config> catalog::read_remote(const codec::reader& root) const {
  for (const auto& [table, make] : remotes) {
    if (!root.has(table))
      continue;
    auto made = make();
    made->read(root[table]);
    return made;
  }
  return nullptr;
}

plan plan::read(const document& parsed, const catalog& known) {
  const auto root = parsed.root();
  plan made;
  made.types = known.types;
  made.make_grpc = known.make_grpc;
  made.empty_parts = parsed.empty_parts();
  check_tables(root, known);
  if (root.is_whole()) // Otherwise that is where reading has begun.
    known.read_remote(root);
  for (const auto& [table, make] : known.remotes)
    if (parsed.gives(document::part::overlay, {table}))
      root[table].fail("belongs in the file, since it says where to find this config");
  if (root.has("runtime"))
    codec::decode(root["runtime"], made.runtime);
  if (made.runtime.threads > runtime_options::max_threads)
    root["runtime"]["threads"].fail(
        fmt::format("must be from 0 to {}", runtime_options::max_threads));
  if (root.has("log"))
    codec::decode(root["log"], made.log);
  if (root.has("shutdown"))
    read_shutdown(root["shutdown"], made.shutdown);
  if (root.has("node"))
    codec::decode(root["node"], made.node);
  if (root.has("trace"))
    codec::decode(root["trace"], made.trace);
  if (root.has("discovery"))
    made.discovery = discovery::options::read(root["discovery"], known.stores);
  if (root.has("providers"))
    codec::decode(root["providers"], made.providers);
  if (root.has("components"))
    root["components"].each_entry([&](std::string_view name, const codec::reader& table) {
      if (const auto* fault = fault_in_name(name))
        table.fail(fault);
      made.components.push_back(component_spec::read(name, table, known.drivers));
    });
  for (const auto& [key, kind] :
       {std::pair{"services", unit_kind::service}, {"workers", unit_kind::worker}})
    if (root.has(key))
      root[key].each_entry([&](std::string_view name, const codec::reader& table) {
        auto unit = std::make_shared<unit_spec>(unit_spec::read(name, kind, table, known.types));
        unit->is_in_file = parsed.gives(document::part::base, {key, std::string{name}});
        if (const auto lack = made.lack_of(*unit); lack && root.is_whole())
          table[lack->first].fail(std::string{lack->second});
        made.units.push_back(std::move(unit));
      });
  check_needs(root, made.units);
  parsed.throw_faults();
  made.values = parsed.values();
  return made;
}

std::optional<std::pair<std::string_view, std::string_view>>
plan::lack_of(const unit_spec& unit) const {
  if (unit.singleton && (!discovery.url || trim(discovery.url->reveal()).empty()))
    return {{"singleton", "needs [discovery] with a url, to hold the election"}};
  if (unit.grpc && make_grpc == nullptr)
    return {
        {"grpc", "needs its library: link troupe-grpc and add app.use<troupe::grpc>() to main"}};
  return std::nullopt;
}

void plan::narrow_to_command(std::string_view name, std::vector<std::string> arguments) {
  const auto found = std::ranges::find(units, name, &unit_spec::name);
  if (found == units.end()) {
    const auto names = units | std::views::transform(
                                   [](const auto& unit) -> std::string_view { return unit->name; });
    throw config_error{fmt::format("the config has no worker named {}{}", quote(name),
                                   suggest(name, std::ranges::to<std::vector>(names)))};
  }
  auto alone = std::make_shared<unit_spec>(**found);
  if (!alone->type->has_command)
    throw config_error{fmt::format("{} has no command hook, so there is nothing to run", name)};
  alone->command = std::move(arguments);
  alone->kind = unit_kind::worker;
  alone->http.reset();
  alone->rpc.reset();
  alone->grpc.reset();
  alone->singleton = false;
  alone->instances = 1;
  alone->needs.clear();
  alone->restart = restart_policy::never;
  alone->optional = false;
  alone->autostart = true;
  units = {std::move(alone)};
  node.listen.reset();
  discovery.lists_node = false;
}

} // namespace troupe
