#include "troupe/http_client/curl_library.hpp"

#include "troupe/core/error.hpp"

#include <dlfcn.h>

namespace troupe::http {
namespace {

curl_library load() {
  const auto checked = [](void* found) {
    if (found == nullptr)
      throw internal(std::string{"the HTTP client needs libcurl 7.87 or later: "} + dlerror());
    return found;
  };
  auto* const file = checked(dlopen("libcurl.so.4", RTLD_NOW));
  curl_library loaded;
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define TROUPE_RESOLVE(name)                                                                       \
  loaded.name = reinterpret_cast<decltype(loaded.name)>(checked(dlsym(file, "curl_" #name)));
  TROUPE_CURL_FUNCTIONS(TROUPE_RESOLVE)
#undef TROUPE_RESOLVE
  if (const auto failure = loaded.global_init(CURL_GLOBAL_DEFAULT); failure != CURLE_OK)
    throw internal(std::string{"cannot set up libcurl: "} + loaded.easy_strerror(failure));
  return loaded;
}

} // namespace

const curl_library& curl() {
  static const auto library = load();
  return library;
}

} // namespace troupe::http
