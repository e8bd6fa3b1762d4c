#include "troupe/config/files.hpp"

#include "troupe/codec/byte_size.hpp"
#include "troupe/core/descriptor.hpp"

#include <fmt/format.h>

#include <fcntl.h>

namespace troupe {

config_error too_large(std::string_view name) {
  return config_error{
      fmt::format("{}: a config may have at most {}", name, format_byte_size({config::max_size}))};
}

std::string read_config_file(const std::filesystem::path& path) {
  const descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  std::string text;
  for (char block[16384]; text.size() <= config::max_size;) {
    const auto size = file ? ::read(file.get(), block, sizeof block) : -1;
    if (size < 0)
      throw config_error{fmt::format("cannot read {}: {}", path.string(), system_message(errno))};
    if (size == 0)
      return text;
    text.append(block, static_cast<std::size_t>(size));
  }
  throw too_large(path.string());
}

void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  auto temporary = path.string() + ".XXXXXX";
  const descriptor file{mkostemp(temporary.data(), O_CLOEXEC)};
  errno = file ? ENOSPC : errno; // What a short write means.
  if (file && ::write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes) &&
      fsync(file.get()) == 0 && std::rename(temporary.c_str(), path.c_str()) == 0)
    return;
  const auto cause = system_message(errno);
  if (file)
    unlink(temporary.c_str());
  throw unavailable(fmt::format("cannot write {}: {}", path.string(), cause));
}

} // namespace troupe
