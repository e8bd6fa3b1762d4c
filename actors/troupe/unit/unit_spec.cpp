#include "troupe/unit/unit_spec.hpp"

#include "troupe/config/document.hpp"
#include "troupe/config/json_value.hpp"
#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"
#include "troupe/lifecycle/names.hpp"

#include <boost/json/value.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace troupe {
namespace {

std::vector<std::string_view> known_keys(bool with_kind) {
  constexpr auto options = codec::names_in(codec::members_of<unit_options>{});
  std::vector<std::string_view> keys{"type", "settings"};
  keys.append_range(options);
  if (with_kind)
    keys.emplace_back("kind");
  return keys;
}

std::shared_ptr<const unit_type> find_type(std::string_view name, const codec::reader& in,
                                           const unit_type_map& types) {
  const auto given = in.has("type") ? in["type"].text() : name;
  if (!given)
    return nullptr;
  if (const auto found = types.find(trim(*given)); found != types.end())
    return found->second;
  if (!in.has("type") && !in.is_whole())
    return nullptr;
  in["type"].fail(fmt::format("{} {}, but app.add<>() has added no such type{}",
                              in.has("type") ? "is" : "defaults to", quote(*given),
                              suggest_key(*given, types)));
  return nullptr;
}

void check_ranges(const unit_options& options, const codec::reader& in) {
  if (options.instances == 0 || options.instances > unit_options::max_instances)
    in["instances"].fail(fmt::format("must be from 1 to {}", unit_options::max_instances));
  if (options.singleton && options.instances > 1)
    in["instances"].fail("must be 1 for a singleton");
  codec::refuse_zeros(in, options, "instances");
}

void read_settings(const codec::reader& in, unit_spec& spec) {
  const auto table = in["settings"];
  if (const auto* entries = table.raw().as<codec::node::table>();
      entries != nullptr && entries->size > 0)
    spec.given_settings = std::make_shared<boost::json::value>(to_json_value(table.raw()));
  try {
    const auto faults = in.fault_count();
    spec.settings = spec.type->read_settings(in);
    if (in.fault_count() == faults && in.wants_faults() && in.is_whole())
      spec.type->validate(spec.settings.get());
  } catch (...) {
    table.fail("are refused: " + to_error(std::current_exception()).message());
  }
}

} // namespace

unit_spec unit_spec::read(std::string_view name, std::optional<unit_kind> kind,
                          const codec::reader& in, const unit_type_map& types) {
  unit_spec spec;
  spec.name = name;
  spec.kind = kind.value_or(unit_kind::worker);
  if (const auto* fault = fault_in_name(name))
    in.fail(fault);
  else if (name == node_name)
    in.fail("has the name of the node; choose another");
  static const auto keys = known_keys(false);
  if (!(kind ? in.table(keys) : in.table(known_keys(true))))
    return spec;

  codec::decode_members<unit_options>(in, spec);
  check_ranges(spec, in);
  for (auto& need : spec.needs)
    need = std::string{trim(need)};
  if (static constexpr std::string_view kinds[] = {"service", "worker"}; !kind && in.has("kind"))
    kind = in["kind"].choice(kinds) == 0U ? unit_kind::service : unit_kind::worker;

  spec.type = find_type(name, in, types);
  const bool can_serve = !spec.type || spec.type->as_service != nullptr;
  spec.kind = kind.value_or(can_serve ? unit_kind::service : unit_kind::worker);
  if (spec.kind == unit_kind::service && !can_serve)
    in["type"].fail("is a troupe::worker, so it cannot be a service");
  for (const auto* key : {"http", "rpc", "grpc"})
    if (spec.kind == unit_kind::worker && in.has(key) && !in[key].is_null())
      in[key].fail("is only for a service, and this is a worker");
  if (spec.type)
    read_settings(in, spec);
  return spec;
}

unit_spec_ptr unit_spec::with_socket(std::shared_ptr<const descriptor> socket) const {
  auto copy = std::make_shared<unit_spec>(*this);
  auto& endpoint = copy->http ? *copy->http : copy->http.emplace();
  endpoint.listen = net::address::local(socket->get());
  endpoint.inherited = std::move(socket);
  return copy;
}

bool unit_spec::has_settings_of(const unit_spec& other) const {
  return given_settings && other.given_settings ? *given_settings == *other.given_settings
                                                : given_settings == other.given_settings;
}

unit_spec_ptr read_unit(std::string_view name, const config& source, const unit_type_map& types) {
  if (const auto* fault = fault_in_name(name))
    throw config_error{fmt::format("the unit {} {}", quote(name), fault)};
  const document parsed{source};
  auto spec =
      std::make_shared<unit_spec>(unit_spec::read(name, std::nullopt, parsed.root(), types));
  parsed.throw_faults();
  return spec;
}

} // namespace troupe
