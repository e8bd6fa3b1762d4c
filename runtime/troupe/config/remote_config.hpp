#pragma once

#include "troupe/codec/outline.hpp"
#include "troupe/codec/reader.hpp"
#include "troupe/core/task.hpp"

namespace troupe {

/// A server's copy of the config, which is layered over the file. A class that implements it has a
/// static `table`, which names the table of the file that its `read` is given.
class remote_config {
public:
  /// What a loop needs to talk to the server. It belongs to that loop.
  class session {
  public:
    virtual ~session() = default;

    /// The TOML, as it is now. Throws.
    virtual task<std::string> fetch() = 0;

    /// Returns once it may differ from what the last `fetch` found, or after a while. Throws.
    virtual task<> await_change() = 0;
  };

  virtual ~remote_config() = default;

  /// Records any faults in `in`.
  virtual void read(const codec::reader& in) = 0;
  virtual codec::outline outline() const = 0;

  /// For messages, where a file's name would stand.
  virtual std::string name() const = 0;

  /// Where the last good copy is kept.
  virtual std::filesystem::path cache() const = 0;

  virtual std::unique_ptr<session> open() const = 0;
};

} // namespace troupe
