#include "troupe/rpc/methods.hpp"

#include "troupe/core/wording.hpp"

namespace troupe::rpc {

const methods::handler* methods::find(std::string_view name) const noexcept {
  const auto found = handlers_.find(name);
  return found != handlers_.end() ? &found->second : nullptr;
}

methods& methods::insert(std::string name, handler added) {
  if (name.empty() || !handlers_.emplace(name, std::move(added)).second)
    throw std::invalid_argument{"the RPC method " + quote(name) +
                                " has no name, or is added twice"};
  return *this;
}

} // namespace troupe::rpc
