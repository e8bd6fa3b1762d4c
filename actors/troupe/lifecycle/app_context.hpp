#pragma once

#include "troupe/lifecycle/directory.hpp"
#include "troupe/lifecycle/loop_pool.hpp"
#include "troupe/lifecycle/readiness.hpp"
#include "troupe/lifecycle/status_board.hpp"

namespace troupe {

/// What all the actors of one app share. Any thread may use each part.
struct app_context {
  app_context(std::shared_ptr<platform> where, logger root_log)
      : host(std::move(where)), log(std::move(root_log)), loops(*host, log) {}

  std::shared_ptr<platform> host;
  logger log;
  loop_pool loops;
  troupe::readiness readiness;
  status_board board;
  troupe::directory directory;
};

} // namespace troupe
