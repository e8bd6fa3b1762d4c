#pragma once

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/value_stack.hpp>

namespace troupe::codec {

/// Where a parser builds one value, which must not outlive it. A small one allocates nothing.
class value_arena {
public:
  value_arena() { values_.reset(&memory_); }

  boost::json::value_stack& values() noexcept { return values_; }

private:
  alignas(boost::json::value) unsigned char value_space_[2048];
  alignas(boost::json::value) unsigned char stack_space_[1024];
  boost::json::monotonic_resource memory_{value_space_};
  boost::json::value_stack values_{{}, stack_space_, sizeof stack_space_};
};

} // namespace troupe::codec
