#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace troupe {

/// A setting such as "32KiB".
struct byte_size {
  std::size_t bytes = 0;

  friend bool operator==(byte_size, byte_size) = default;
};

/// Reads a number with B, kB, MB, GB, KiB, MiB or GiB, or a bare count of bytes.
std::optional<byte_size> parse_byte_size(std::string_view text);

/// Writes what `parse_byte_size` reads.
std::string format_byte_size(byte_size size);

} // namespace troupe
