#pragma once

#include <curl/curl.h>

namespace troupe::http {

// clang-format off
#define TROUPE_CURL_FUNCTIONS(X) \
  X(easy_cleanup) X(easy_getinfo) X(easy_init) X(easy_reset) X(easy_setopt) X(easy_strerror) \
  X(free) X(global_init) X(multi_add_handle) X(multi_cleanup) X(multi_info_read) X(multi_init) \
  X(multi_remove_handle) X(multi_setopt) X(multi_socket_action) X(slist_append) X(slist_free_all) \
  X(url) X(url_cleanup) X(url_get) X(url_set) X(url_strerror) X(version_info)
// clang-format on

/// libcurl's functions, without their prefix.
struct curl_library {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define TROUPE_DECLARE(name) decltype(&::curl_##name) name = nullptr;
  TROUPE_CURL_FUNCTIONS(TROUPE_DECLARE)
#undef TROUPE_DECLARE
};

/// Loads libcurl on first use, or throws. It brings thirty other libraries, and linking them would
/// double the time that every program takes to start.
const curl_library& curl();

} // namespace troupe::http
