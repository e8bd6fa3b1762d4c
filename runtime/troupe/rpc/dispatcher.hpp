#pragma once

#include "troupe/core/task_group.hpp"
#include "troupe/core/timer.hpp"
#include "troupe/observe/status_meter.hpp"
#include "troupe/observe/telemetry.hpp"
#include "troupe/rpc/endpoint.hpp"
#include "troupe/rpc/methods.hpp"

#include <list>

namespace troupe::rpc {

/// Where a call has come from: a connection, or a caller in this process.
class responder {
public:
  virtual ~responder() = default;

  /// Runs once for each call, a oneway call too.
  virtual void respond(const frame& response) = 0;
};

/// Runs one instance's calls, wherever they come from. They wait while it has no methods, as during
/// a restart. It belongs to one loop.
class dispatcher {
public:
  /// `service` is the path that calls must name.
  dispatcher(loop& home, std::string service, rpc::limits limits, telemetry outputs);
  ~dispatcher();

  /// Both must last until `hold` has been called and `handlers` is empty.
  void serve(const methods& table, task_group& handlers);
  void hold() noexcept { methods_ = nullptr; }
  bool is_serving() const noexcept { return methods_ != nullptr; }

  /// From now on, a call that would have to wait is refused.
  void close();

  void take(const frame& call, const std::shared_ptr<responder>& from);

  /// Answers for a call that will not be run.
  void refuse(const frame& call, responder& from, const error& cause);

  /// Answers for every running handler. Call it once they have been abandoned.
  void give_up_handlers();

  const rpc::limits& limits() const noexcept { return limits_; }
  const logger& log() const noexcept { return outputs_.log; }

private:
  struct metered {
    const char* label;
    status_meter cells;
  };

  /// A call from its arrival to its answer.
  struct visit {
    request call;
    request_context context;
    time_point began;
    metered* meter = nullptr;
    span trace;
  };

  /// One that waits, or whose handler is suspended.
  struct job;
  using job_list = std::list<job>;

  void begin(visit& arrived, const frame& call);
  const methods::handler* route(visit& arrived);
  void run_plain(visit& arrived, const methods::handler& handler);
  void start(job& kept, const methods::handler* handler);
  void expire(job& late);
  void end(job& done);
  void note_failure(visit& ended, const std::exception_ptr& failure) const;
  void answer(visit& ended, responder& to, const std::optional<error>& failure, bool unrun = false);
  metered& meter_for(std::string_view method);

  loop& home_;
  std::string service_;
  const char* owner_;
  rpc::limits limits_;
  telemetry outputs_;
  const methods* methods_ = nullptr;
  task_group* handlers_ = nullptr;
  std::map<std::string, metered, std::less<>> meters_;
  job_list jobs_;
  std::size_t job_bytes_ = 0;
  /// For plain handlers, so that its memory is used again.
  visit passing_;
  bool closed_ = false;
};

} // namespace troupe::rpc
