#include "troupe/config/file_watch.hpp"

#include "troupe/config/files.hpp"
#include "troupe/core/loop.hpp"

#include <fcntl.h>
#include <sys/inotify.h>

#include <csignal>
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

/// The kernel grants a read lease only on a file that nobody has open for writing. Empty if it will
/// not say, as to anyone but the file's owner.
std::optional<bool> is_open_for_writing(const fs::path& path) {
  const descriptor file{::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  // A writer that comes before the file is closed again sends a signal; this one is ignored.
  if (!file || fcntl(file.get(), F_SETSIG, SIGURG) != 0)
    return std::nullopt;
  if (fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0)
    return false;
  return errno == EAGAIN ? std::optional{true} : std::nullopt;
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

void file_watch::insist() {
  insisting_ = true;
  touch();
}

/// Events alone mislead: `touch` closes a file that another is writing, and `truncate` closes none.
/// So does the lease alone, which NFS refuses without cause.
bool file_watch::has_writer() const {
  if (!written_since_read_ || (insisting_ && !writing_))
    return false;
  return is_open_for_writing(path_).value_or(writing_ && !insisting_);
}

void file_watch::touch() {
  changed_at_ = home_.now();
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
      written_since_read_ |= (event.mask & IN_MODIFY) != 0;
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
  if (was_read) {
    if (!read_)
      return;
    writing_ = written_since_read_ = insisting_ = false;
    on_read_(*std::exchange(read_, std::nullopt));
    return;
  }
  if (has_writer()) {
    if (home_.now() >= changed_at_ + patience)
      on_read_(unavailable(path_.string() + " is still open for writing"));
    settle_.set(home_.now() + quiet_time * 5);
    return;
  }
  try {
    // Opening a pipe would block the loop.
    if (std::error_code missing; fs::exists(path_, missing) && !fs::is_regular_file(path_, missing))
      throw config_error{path_.string() + " is not a regular file"};
    read_ = read_config_file(path_);
  } catch (const error& failure) {
    read_ = failure;
  }
  settle_.set(home_.now() + quiet_time / 2);
}

} // namespace troupe
