#pragma once

#include "troupe/caf/pinned_actor.hpp"

#include <list>

namespace troupe {

/// Passes users' messages to the handlers of the instance that is ready, and keeps them while there
/// is none. It belongs to the actor's loop.
class inbox {
public:
  /// `waiting_asks` counts the requests that the actor has let in and that no handler has seen.
  inbox(pinned_actor& owner, std::atomic<std::size_t>& waiting_asks)
      : owner_(owner), waiting_asks_(waiting_asks) {}

  void take(caf::mailbox_element& element);

  /// Handles what has been kept, and all that follows.
  void serve(caf::behavior handlers, const scope& owner);
  void hold();

  /// Refuses what has been kept, and all that follows.
  void close();

private:
  void handle(caf::mailbox_element& element);

  pinned_actor& owner_;
  std::atomic<std::size_t>& waiting_asks_;
  caf::behavior handlers_;
  /// Null unless it is serving.
  const scope* scope_ = nullptr;
  std::list<caf::mailbox_element_ptr> kept_;
  bool closed_ = false;
};

} // namespace troupe
