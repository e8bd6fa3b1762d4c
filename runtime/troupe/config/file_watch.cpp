#include "troupe/config/file_watch.hpp"

#include "troupe/config/files.hpp"
#include "troupe/core/loop.hpp"

#include <sys/inotify.h>

#include <deque>

namespace troupe {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t name_events = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO;
constexpr std::uint32_t write_events = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB;
constexpr int max_links = 40;

/// A database or a log in the same folder makes events without end.
constexpr duration pause_between_reads = std::chrono::milliseconds{20};

descriptor open_inotify() {
  descriptor made{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  if (!made)
    throw unavailable(system_message(errno) + "; see fs.inotify.max_user_instances");
  return made;
}

} // namespace

file_watch::file_watch(loop& home, fs::path path, reader on_read)
    : home_(home), path_(std::move(path)), on_read_(std::move(on_read)), inotify_(open_inotify()),
      watch_(home, inotify_.get(),
             [this](io_events) {
               take_events();
               watch_.want({});
               resume_.set(home_.now() + pause_between_reads);
             }),
      resume_(home, [this] { watch_.want({.read = true}); }),
      settle_(home, [this] { on_timer(); }) {
  watch_.want({.read = true});
  touch();
  if (targets_.empty())
    throw unavailable(system_message(errno) + "; see fs.inotify.max_user_watches");
}

void file_watch::touch() {
  watch_path();
  read_.reset();
  settle_.set(home_.now() + quiet_time / 2);
}

/// Walks the path as the kernel does, and watches each folder before looking into it.
void file_watch::watch_path() {
  const auto old = std::exchange(targets_, {});
  const auto add = [this](const fs::path& watched, std::uint32_t events) -> target* {
    const int id =
        inotify_add_watch(inotify_.get(), watched.c_str(), events | IN_MASK_ADD | IN_EXCL_UNLINK);
    return id >= 0 ? &targets_[id] : nullptr;
  };
  fs::path at = "/";
  std::deque<fs::path> rest{path_.begin(), path_.end()};
  for (int links = 0; !rest.empty() && links < max_links;) {
    const auto name = std::move(rest.front());
    rest.pop_front();
    if (name == "/" || name == "." || name == ".." || name.empty()) {
      at = name == "/" ? name : name == ".." ? at.parent_path() : at;
      continue;
    }
    // A new file is written before it can be watched itself, so its folder reports writes too.
    if (auto* folder = add(at, rest.empty() ? name_events | write_events : name_events))
      folder->names.insert(name);
    std::error_code not_a_link;
    if (const auto link = fs::read_symlink(at / name, not_a_link); not_a_link) {
      at /= name;
    } else {
      rest.insert(rest.begin(), link.begin(), link.end());
      ++links;
    }
  }
  // For writes under another name, as to a file that is mounted into a container.
  if (auto* file = add(at, write_events))
    file->is_file = true;
  for (const auto& [id, unused] : old)
    if (!targets_.contains(id))
      inotify_rm_watch(inotify_.get(), id);
}

void file_watch::take_events() {
  bool changed = false;
  bool replaced = false;
  alignas(inotify_event) char buffer[16384];
  for (ssize_t size = 0; (size = ::read(inotify_.get(), buffer, sizeof buffer)) > 0;) {
    for (const char* at = buffer; at < buffer + size;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(at);
      at += sizeof event + event.len;
      const auto found = targets_.find(event.wd);
      const bool lost = (event.mask & IN_Q_OVERFLOW) != 0;
      // Once it is replaced, what happens to the old file does not matter.
      if (!lost &&
          (found == targets_.end() || !(event.len > 0 ? found->second.names.contains(event.name)
                                                      : found->second.is_file && !replaced)))
        continue;
      changed = true;
      replaced |= (event.mask & name_events) != 0;
      if (lost || (event.mask & (IN_MODIFY | IN_CLOSE_WRITE | name_events)) != 0)
        writing_ = (event.mask & IN_MODIFY) != 0;
    }
  }
  if (changed)
    touch();
}

void file_watch::on_timer() {
  const bool was_read = read_.has_value();
  take_events();
  if (writing_ || (was_read && !read_))
    return;
  if (was_read) {
    on_read_(*std::exchange(read_, std::nullopt));
    return;
  }
  try {
    read_ = read_config_file(path_);
  } catch (const error& failure) {
    read_ = failure;
  }
  settle_.set(home_.now() + quiet_time / 2);
}

} // namespace troupe
