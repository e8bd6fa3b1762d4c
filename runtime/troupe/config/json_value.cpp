#include "troupe/config/json_value.hpp"

#include <boost/json/value.hpp>
#include <boost/json/visit.hpp>

namespace troupe {

boost::json::value to_json_value(const codec::node& given) {
  return std::visit(
      []<class T>(const T& content) -> boost::json::value {
        if constexpr (std::is_same_v<T, codec::node::table>) {
          boost::json::object entries(content.size);
          for (std::size_t i = 0; i < content.size; ++i)
            entries.insert_or_assign(content.key(i), to_json_value(content.value(i)));
          return entries;
        } else if constexpr (std::is_same_v<T, codec::node::list>) {
          boost::json::array items;
          for (std::size_t i = 0; i < content.size; ++i)
            items.push_back(to_json_value(content.items[i]));
          return items;
        } else if constexpr (std::is_same_v<T, std::string_view>) {
          return boost::json::string_view{content};
        } else {
          return content;
        }
      },
      given.content);
}

void add_json_value(codec::node_builder& nodes, const boost::json::value& given) {
  boost::json::visit(
      [&]<class T>(const T& content) {
        if constexpr (std::is_same_v<T, boost::json::object>) {
          for (const auto& entry : content) {
            nodes.add<std::string_view>(entry.key());
            add_json_value(nodes, entry.value());
          }
          nodes.add_table(content.size());
        } else if constexpr (std::is_same_v<T, boost::json::array>) {
          for (const auto& item : content)
            add_json_value(nodes, item);
          nodes.add_list(content.size());
        } else if constexpr (std::is_same_v<T, boost::json::string>) {
          nodes.add(std::string_view{content.data(), content.size()});
        } else {
          nodes.add(content);
        }
      },
      given);
}

} // namespace troupe
