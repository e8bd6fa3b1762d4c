#include "troupe/root/plan_outline.hpp"

#include "troupe/config/listing.hpp"
#include "troupe/config/schema.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

namespace troupe {
namespace {

namespace bj = boost::json;
using codec::outline;

/// All but components and units.
outline outline_of_tables(const plan& layout) {
  return {.shape = outline::form::table,
          .members = {{"runtime", codec::outline_of(layout.runtime)},
                      {"log", codec::outline_of(layout.log)},
                      {"shutdown", codec::outline_of(layout.shutdown)},
                      {"node", codec::outline_of(layout.node)},
                      {"trace", codec::outline_of(layout.trace)},
                      {"discovery", layout.discovery.outline()},
                      {"providers", codec::outline_of(layout.providers)}}};
}

outline outline_of_unit(const unit_options& options, const std::string& type, outline settings) {
  auto made = codec::outline_of(options);
  made.members.emplace(made.members.begin(), "type", codec::outline_of(type));
  made.add("settings", std::move(settings));
  return made;
}

/// The schema of `[services]` or `[workers]`, in which a unit's type, or else its name, picks its
/// settings.
bj::object units_schema(const catalog& known, unit_kind kind) {
  auto common = schema_of(outline_of_unit({}, "", {}));
  auto& keys = common["properties"].as_object();
  if (kind == unit_kind::worker)
    for (const auto* address : {"http", "rpc", "grpc"})
      keys.erase(address);
  bj::array types;
  bj::array by_type;
  bj::object by_name;
  for (const auto& [name, type] : known.types) {
    if (kind == unit_kind::service && type->as_service == nullptr)
      continue;
    auto settings = schema_of({.shape = outline::form::table,
                               .members = {{"settings", type->outline_settings(nullptr)}}});
    settings.erase("additionalProperties");
    const bj::array has_type{"type"};
    types.emplace_back(name);
    by_type.push_back(bj::object{
        {"if", bj::object{{"required", has_type},
                          {"properties", bj::object{{"type", bj::object{{"const", name}}}}}}},
        {"then", settings}});
    by_name[name] = bj::object{{"if", bj::object{{"required", has_type}}}, {"else", settings}};
  }
  keys["type"] =
      bj::object{{"anyOf", bj::array{bj::object{{"enum", types}},
                                     bj::object{{"type", "string"}, {"pattern", R"(\$\{)"}}}}};
  if (!by_type.empty())
    common["allOf"] = std::move(by_type);
  return {{"type", "object"},
          {"properties", std::move(by_name)},
          {"patternProperties", bj::object{{"", std::move(common)}}}};
}

} // namespace

std::string list_config(const config& source, const catalog& known) {
  const document parsed{source};
  const auto layout = plan::read(parsed, known);
  auto whole = outline_of_tables(layout);
  for (const auto& [table, make] : known.remotes)
    if (parsed.root().has(table))
      whole.add(table, known.read_remote(parsed.root())->outline());
  for (const auto* table : {"components", "services", "workers"})
    whole.add(table, outline{.shape = outline::form::table});
  for (const auto& each : layout.components)
    whole["components"].add(each.config.name, each.outline());
  for (const auto& unit : layout.units) {
    const auto type =
        std::ranges::find(known.types, unit->type, &unit_type_map::value_type::second);
    whole[unit->table()].add(
        unit->name,
        outline_of_unit(*unit, type->first, unit->type->outline_settings(unit->settings.get())));
  }
  return list_values(whole, parsed);
}

std::string config_schema(const catalog& known) {
  auto whole = outline_of_tables({});
  for (const auto& [table, make] : known.remotes)
    whole.add(table, make()->outline()).absent = true;
  whole.add("components",
            outline{.shape = outline::form::map, .entry = {component_spec{}.outline()}});
  auto schema = schema_of(whole);
  schema["$schema"] = "http://json-schema.org/draft-07/schema#";
  auto& tables = schema["properties"].as_object();
  tables["services"] = units_schema(known, unit_kind::service);
  tables["workers"] = units_schema(known, unit_kind::worker);
  return bj::serialize(schema);
}

} // namespace troupe
