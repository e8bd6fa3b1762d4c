#pragma once

#include <troupe/troupe.hpp>

/// What the service needs of its database. The program has a driver for it; its test has a fake.
struct order_store : troupe::component {
  virtual troupe::task<> save(std::string item) = 0;
};

/// Accepts an order at once, and stores it in the background.
struct orders : troupe::service<> {
  void routes(troupe::http::router& http) override {
    http.post("/orders", [this](std::string item) {
      env().job([this, item] { return store->save(item); });
      return ++accepted;
    });
  }

  void methods(troupe::rpc::methods& rpc) override {
    rpc.add("count", [this] { return accepted; });
  }

  troupe::task<> startup(troupe::env& env) override {
    store = co_await env.require<order_store>("db");
  }

  troupe::handle<order_store> store;
  int accepted = 0;
};
