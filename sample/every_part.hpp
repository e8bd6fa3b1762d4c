#pragma once

#include <troupe/etcd/etcd.hpp>
#include <troupe/grpc/grpc.hpp>
#include <troupe/kafka/kafka.hpp>
#include <troupe/memcache/memcache.hpp>
#include <troupe/mysql/mysql.hpp>
#include <troupe/nacos/nacos.hpp>
#include <troupe/postgres/postgres.hpp>
#include <troupe/redis/redis.hpp>
#include <troupe/sqlite/sqlite.hpp>
#include <troupe/troupe.hpp>

/// Lets the config choose among all that Troupe ships. A real program names only what it uses.
inline troupe::app& use_every_part(troupe::app& app) {
  return app.use<troupe::sqlite>()
      .use<troupe::postgres>()
      .use<troupe::mysql>()
      .use<troupe::redis>()
      .use<troupe::memcache>()
      .use<troupe::kafka>()
      .use<troupe::etcd>()
      .use<troupe::grpc>()
      .use<troupe::nacos>();
}
