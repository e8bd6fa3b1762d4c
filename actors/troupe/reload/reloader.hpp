#pragma once

#include "troupe/config/file_watch.hpp"
#include "troupe/core/fiber.hpp"
#include "troupe/reload/loader.hpp"
#include "troupe/root/roster.hpp"

namespace troupe {

/// Follows the file and any server's copy, and hands on each new config that is right as a whole.
/// It runs users' validators, so it belongs to a loop of its own.
class reloader {
public:
  using applier = unique_function<void(std::shared_ptr<const plan>, completion)>;

  reloader(std::shared_ptr<app_context> app, loaded_config initial, applier apply);
  ~reloader();

  /// Reads the file again, or takes `replacement` in its place from now on.
  void reload(const std::optional<config>& replacement, completion done);

private:
  /// The file or the server's copy.
  template <class Content>
  struct input {
    Content good;
    /// What was seen last, while it is being refused.
    std::optional<Content> refused = {};
    std::optional<std::string> problem = {};
  };

  void watch_file();
  void on_file(result<config> read);
  task<> follow_remote();
  task<> fetch_remote(remote_config::session& session);
  void on_remote(std::string text);

  template <class Own, class Other, class Combine>
  result<> offer(input<Own>& own, Own content, input<Other>& other, Combine combine);
  result<std::shared_ptr<const plan>> check(const config& source);
  std::vector<std::string> lost_in(const plan& fresh) const;
  void recheck();
  void apply(std::shared_ptr<const plan> layout);
  void refuse(std::optional<std::string>& problem, const std::string& cause);
  void publish();
  void keep_remote_copy();

  std::shared_ptr<app_context> app_;
  loaded_config initial_;
  applier apply_;
  input<config> file_;
  input<std::string> remote_;
  /// Those of the config in force, which may stay empty.
  std::vector<std::string> empty_parts_;
  std::vector<std::string> lost_;
  timer recheck_{loop::here(), [this] { recheck(); }};
  /// Why the server cannot be followed.
  std::optional<std::string> outage_;
  std::optional<std::string> cached_;
  std::vector<std::string> needs_restart_;
  std::vector<completion> waiting_;
  std::unique_ptr<file_watch> watch_;
  std::shared_ptr<scope> scope_;
  fiber_ptr following_;
};

} // namespace troupe
