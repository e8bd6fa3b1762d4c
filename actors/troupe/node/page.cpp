#include "troupe/node/page.hpp"

#include "page_files.hpp"

namespace troupe {

void add_page(http::router& http) {
  const auto add = [&](std::string_view path, std::string_view type, std::string_view content) {
    http.get(path, [type, content](http::request& req) {
      req.reply()
          .header("Content-Type", type)
          .header("Content-Security-Policy",
                  "default-src 'self'; img-src data:; form-action 'none'; frame-ancestors 'none'")
          .header("Cache-Control", "no-cache")
          .text(content);
    });
  };
  add("/", "text/html; charset=utf-8", page_files::html);
  add("/page.css", "text/css; charset=utf-8", page_files::css);
  add("/page.js", "text/javascript; charset=utf-8", page_files::js);
}

} // namespace troupe
