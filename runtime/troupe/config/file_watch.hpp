#pragma once

#include "troupe/core/io_watch.hpp"
#include "troupe/core/result.hpp"
#include "troupe/core/timer.hpp"

#include <filesystem>
#include <map>
#include <set>

namespace troupe {

/// Gives a file's bytes whenever it may have changed, but never while it is being written. It
/// follows the path, not the file: a rename, a new file or a change to any symbolic link on the way
/// counts.
class file_watch {
public:
  using reader = unique_function<void(result<std::string>)>;

  /// How long the file must be left alone. It is read halfway through, so that a write that
  /// overlaps the read is noticed before the bytes are handed on.
  static constexpr duration quiet_time = std::chrono::milliseconds{100};

  /// A writer that keeps the file open for this long is reported as an error.
  static constexpr duration patience = std::chrono::seconds{3};

  /// `path` is absolute. The first read follows at once. Throws if the kernel has no watch to give.
  file_watch(loop& home, std::filesystem::path path, reader on_read);

  /// Reads again, unless it is certain that a writer has the file open.
  void insist();

private:
  struct target {
    /// In a folder, the names that the path goes through.
    std::set<std::string> names;
    bool is_file = false;
  };

  void touch();
  bool has_writer() const;
  void watch_path();
  void take_events();
  void on_timer();

  loop& home_;
  std::filesystem::path path_;
  reader on_read_;
  descriptor inotify_;
  std::map<int, target> targets_;
  io_watch watch_;
  timer resume_;
  timer settle_;
  std::optional<result<std::string>> read_;
  /// Whether the last write has been followed by no close.
  bool writing_ = false;
  bool written_since_read_ = false;
  bool insisting_ = false;
  time_point changed_at_;
};

} // namespace troupe
