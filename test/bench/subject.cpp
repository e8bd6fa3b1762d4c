// Troupe's side of the rows that need no driver, and their peers in CAF, Asio, fmt and toml++.

#include "subject.hpp"

int main(int argc, char** argv) {
  const std::vector<std::string> words{argv + 1, argv + argc};
  const auto is = [&](std::string_view mode) { return words.size() >= 2 && words[0] == mode; };
  const auto seconds = [&] { return std::chrono::seconds{std::stoi(words.back())}; };
  if (is("stock-caf")) {
    bench::ask_with_stock_caf(seconds());
  } else if (is("instances") || is("named")) {
    bench::start_and_stop_workers(std::stoul(words[1]), is("named"));
  } else if (is("reload")) {
    bench::reload(seconds());
  } else if (is("bare")) {
    bench::bare_cost(words[1], seconds());
  } else {
    troupe::app app;
    bench::add_web(app);
    bench::add_askers(app);
    bench::add_costs(app);
    return app.main(argc, argv);
  }
}
