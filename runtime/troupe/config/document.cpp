#include "troupe/config/document.hpp"

#include "troupe/codec/json_parser.hpp"
#include "troupe/config/json_value.hpp"
#include "troupe/config/parse_toml.hpp"
#include "troupe/config/variables.hpp"
#include "troupe/core/text.hpp"

#include <boost/container/small_vector.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include <map>
#include <ranges>
#include <set>
#include <sstream>

namespace troupe {
namespace {

namespace bj = boost::json;
using codec::key_path;

} // namespace

class document::content {
public:
  /// The file, or the overlay.
  struct layer {
    std::string name;
    toml::table table;
  };

  struct place {
    const layer* in = nullptr;
    const toml::node* node = nullptr;
    /// How many steps of the path lead to `node`.
    std::size_t depth = 0;
  };

  explicit content(const config& given) {
    const auto source = given.snapshot();
    state.handwritten = true;
    state.directory = (source.base_ / source.path_).parent_path();
    if (source.form_ == config::form::json)
      read_json(source.text_.value());
    else
      add_layer(source.form_ == config::form::file ? source.path_.string() : "config",
                source.text_.value());
    if (source.overlay_)
      add_layer(source.overlay_->first, source.overlay_->second);
    for (const auto& assignment : source.assignments_)
      assign(assignment);
    add_json_value(nodes, values);
  }

  static place locate(const layer& in, const key_path& path) {
    place found{&in, &in.table};
    for (const auto& step : path) {
      const toml::node_view<const toml::node> parent{found.node};
      const auto* child = std::visit([&](const auto& key) { return parent[key].node(); }, step);
      if (child == nullptr)
        break;
      found = {&in, child, found.depth + 1};
    }
    return found;
  }

  /// The nearest value on `path` that exists, in the topmost layer that has it.
  place locate(const key_path& path) const {
    place best;
    for (const auto& each : layers) {
      const auto found = locate(each, path);
      if (best.in == nullptr || (found.depth > 0 && found.depth >= best.depth))
        best = found;
    }
    return best;
  }

  /// Such as "troupe.toml:14: ", with a number to sort by.
  std::pair<std::size_t, std::string> origin(const key_path& path) const {
    if (overridden(path))
      return {SIZE_MAX, "--set: "};
    const auto found = locate(path);
    if (found.in == nullptr)
      return {};
    const auto line = found.node->source().begin.line;
    return {static_cast<std::size_t>(found.in - layers.data()) * config::max_size + line,
            fmt::format("{}:{}: ", found.in->name, line)};
  }

  bool overridden(key_path path) const {
    for (; !path.empty(); path.pop_back())
      if (overrides_.contains(path))
        return true;
    return false;
  }

  /// Whether the variable in the value at `path` could not be expanded.
  bool unexpanded(const key_path& path) const { return unexpanded_.contains(path); }

  std::vector<layer> layers;
  std::shared_ptr<bj::value> shared_values = std::make_shared<bj::value>(bj::object{});
  bj::value& values = *shared_values;
  /// The same, for readers.
  codec::node_builder nodes;
  codec::reading state;
  /// Faults found while expanding, apart from those found while reading.
  std::vector<codec::fault> variable_faults;

private:
  void read_json(std::string_view text) {
    try {
      json::parse(text, [&](const codec::node& parsed) { values = to_json_value(parsed); });
    } catch (const error& failure) {
      throw config_error{failure.message()};
    }
  }

  void add_layer(const std::string& name, std::string_view text) {
    layers.push_back({name, parse_toml(text, name)});
    key_path path;
    const auto& added = layers.back().table;
    // A variable does not matter in a value that is replaced.
    std::erase_if(variable_faults, [&](const auto& fault) {
      const auto found = locate(layers.back(), fault.path);
      return (found.depth == fault.path.size() || !found.node->is_table()) &&
             unexpanded_.erase(fault.path) > 0;
    });
    merge(values, convert(added, path, true));
  }

  static void merge(bj::value& lower, bj::value&& upper) {
    if (!lower.is_object() || !upper.is_object() || lower.get_object().empty()) {
      lower = std::move(upper);
      return;
    }
    for (auto& each : upper.get_object())
      merge(lower.get_object()[each.key()], std::move(each.value()));
  }

  bj::value convert(const toml::node& node, key_path& path, bool expand) {
    if (path.size() > config::max_depth)
      throw too_deep(layers.empty() ? "--set" : layers.back().name, node.source().begin.line);
    const auto convert_at = [&](key_path::value_type step, const toml::node& child) {
      path.push_back(std::move(step));
      auto converted = convert(child, path, expand);
      path.pop_back();
      return converted;
    };
    if (const auto* table = node.as_table()) {
      // In the order of the file, which is the order in which units are dealt out.
      boost::container::small_vector<std::pair<std::string_view, const toml::node*>, 16> entries;
      for (const auto& [key, child] : *table)
        entries.emplace_back(key.str(), &child);
      std::ranges::sort(entries, std::less{}, [](const auto& entry) {
        return std::pair{entry.second->source().begin.line, entry.second->source().begin.column};
      });
      bj::object object(entries.size());
      for (const auto& [key, child] : entries)
        object.emplace(key, convert_at(std::string{key}, *child));
      return object;
    }
    if (const auto* array = node.as_array()) {
      bj::array items;
      for (const auto& child : *array)
        items.push_back(convert_at(items.size(), child));
      return items;
    }
    if (const auto* text = node.as_string())
      return bj::string{expand ? expanded(text->get(), path) : text->get()};
    if (const auto* number = node.as_integer())
      return number->get();
    if (const auto* number = node.as_floating_point())
      return number->get();
    if (const auto* flag = node.as_boolean())
      return flag->get();
    std::ostringstream date;
    date << toml::node_view<const toml::node>{node};
    return bj::string{date.str()};
  }

  std::string expanded(const std::string& text, const key_path& path) {
    auto outcome = expand_variables(text);
    if (outcome)
      return std::move(outcome).value();
    unexpanded_.insert(path);
    variable_faults.push_back({path, outcome.error().message()});
    return {};
  }

  void assign(std::string_view assignment) {
    const auto split = assignment.find('=');
    const auto keys = trim(assignment.substr(0, split));
    if (split == std::string_view::npos || keys.empty())
      throw config_error{"--set takes KEY=VALUE, as in --set log.level=debug"};

    // The key is a TOML key. The value is text, which also serves for numbers and booleans, unless
    // it begins like a list, a table or a quoted string and is one.
    const auto skeleton = parse_toml(fmt::format("{} = 0", keys), "--set");
    key_path path;
    auto* target = &values;
    for (const auto* table = &skeleton; table != nullptr && !table->empty();) {
      const auto entry = table->begin();
      if (!target->is_object() && !target->is_null())
        throw config_error{
            fmt::format("--set: {0} is not a table; set it whole, as in {0}={{KEY = VALUE}}",
                        codec::to_string(path))};
      path.emplace_back(std::string{entry->first.str()});
      if (target->is_null())
        target->emplace_object();
      target = &target->get_object()[entry->first.str()];
      if (target->is_null())
        overrides_.insert(path);
      table = entry->second.as_table();
    }
    overrides_.insert(path);

    const auto text = assignment.substr(split + 1);
    *target = bj::string{text};
    if (text.find_first_of("[{\"'") == 0) {
      try {
        *target = convert(*parse_toml(fmt::format("v = {}", text), "--set").get("v"), path, false);
      } catch (const config_error&) { // NOLINT(bugprone-empty-catch): "[::1]:80" stays text
      }
    }
    std::erase_if(variable_faults, [&](const auto& fault) { return overridden(fault.path); });
    std::erase_if(unexpanded_, [&](const auto& other) { return overridden(other); });
  }

  std::set<key_path> overrides_;
  std::set<key_path> unexpanded_;
};

document::document(const config& source) : content_(std::make_unique<content>(source)) {}

document::~document() = default;

codec::reader document::root() const {
  return {content_->nodes.root(), content_->state};
}

std::shared_ptr<const bj::value> document::values() const {
  return content_->shared_values;
}

bool document::has_faults() const noexcept {
  return !content_->state.faults.empty();
}

void document::expect_overlay() noexcept {
  content_->state.whole = false;
}

bool document::gives(part which, const key_path& path) const {
  const auto position = static_cast<std::size_t>(which);
  return position < content_->layers.size() &&
         content::locate(content_->layers[position], path).depth == path.size();
}

const bj::value* document::find(const key_path& path) const {
  const bj::value* at = &content_->values;
  for (const auto& step : path) {
    if (const auto* key = std::get_if<std::string>(&step))
      at = at->is_object() ? at->get_object().if_contains(*key) : nullptr;
    else
      at = at->is_array() ? at->get_array().if_contains(std::get<std::size_t>(step)) : nullptr;
    if (at == nullptr)
      break;
  }
  return at;
}

std::optional<std::string> document::source_of(const key_path& path) const {
  if (find(path) == nullptr)
    return std::nullopt;
  const auto found = content_->locate(path);
  if (found.in == nullptr || content_->overridden(path))
    return "--set";
  const bool is_variable = found.node->value_or(std::string_view{}).contains("${");
  return fmt::format("{}:{}{}", found.in->name, found.node->source().begin.line,
                     is_variable ? ", with a variable" : "");
}

std::vector<std::string> document::empty_parts() const {
  std::vector<std::string> names;
  for (const auto& each : content_->layers)
    if (each.table.empty())
      names.push_back(each.name);
  return names;
}

std::string document::to_json() const {
  return bj::serialize(content_->values);
}

void document::throw_faults(std::string_view table) const {
  std::multimap<std::size_t, std::string> lines;
  const auto add = [&](const codec::fault& fault) {
    if (!table.empty() &&
        (fault.path.empty() || fault.path.front() != key_path::value_type{std::string{table}}))
      return;
    const auto [line, origin] = content_->origin(fault.path);
    const auto subject = fault.path.empty() ? "the config" : codec::to_string(fault.path);
    lines.emplace(line, fmt::format("{}{} {}", origin, subject, fault.message));
  };
  std::ranges::for_each(content_->variable_faults, add);
  for (const auto& fault : content_->state.faults)
    if (!content_->unexpanded(fault.path))
      add(fault);
  if (lines.empty())
    return;
  if (constexpr auto most = codec::reading::max_faults; lines.size() >= most) {
    lines.erase(std::next(lines.begin(), most), lines.end());
    lines.emplace(SIZE_MAX, "and perhaps more");
  }
  throw config_error{fmt::format("{}", fmt::join(lines | std::views::values, "\n"))};
}

} // namespace troupe
