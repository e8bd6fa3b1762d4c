#include "troupe/grpc/registry.hpp"

#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"

#include <fmt/format.h>

namespace troupe {

task<> grpc_driver::served::read_only(message& into) {
  if (!co_await read(into))
    throw invalid("the call has no request");
}

const grpc_registry::method* grpc_registry::find(std::string_view path) const {
  const auto service = services_.find(path.substr(1, path.rfind('/') - 1));
  if (service == services_.end())
    return nullptr;
  const auto found = service->second.find(path);
  return found != service->second.end() && found->second.run ? &found->second : nullptr;
}

void grpc_registry::insert(const std::string& service, std::string_view name,
                           const grpc_driver::shape& given,
                           unique_function<task<>(grpc_driver::served&)> run) {
  const auto& described =
      *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(service);
  auto& methods = services_[service];
  std::vector<std::string_view> names;
  for (int i = 0; i < described.method_count(); ++i) {
    const auto path =
        fmt::format("/{}/{}", service, names.emplace_back(described.method(i)->name()));
    methods.emplace(path, method{path});
  }
  const auto* wanted = described.FindMethodByName(std::string{name});
  if (wanted == nullptr)
    throw std::invalid_argument{
        fmt::format("{} has no method {}{}", service, quote(name), suggest(name, names))};
  if (wanted->input_type() != given.request || wanted->output_type() != given.reply ||
      wanted->client_streaming() != given.streams_requests ||
      wanted->server_streaming() != given.streams_replies)
    throw std::invalid_argument{
        fmt::format("the handler does not fit {}", trim(wanted->DebugString()))};
  auto& added = methods.at(fmt::format("/{}/{}", service, name));
  if (added.run)
    throw std::invalid_argument{added.path + " is added twice"};
  added.is_unary = !given.streams_requests && !given.streams_replies;
  added.run = std::move(run);
}

} // namespace troupe
