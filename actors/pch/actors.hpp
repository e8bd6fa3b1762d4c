#include "../../runtime/pch/runtime.hpp"
#include <troupe/caf/pinned_actor.hpp>
#include <troupe/codec/outline.hpp>
#include <troupe/discovery/providers.hpp>
#include <troupe/http/router.hpp>
#include <troupe/http/server.hpp>
#include <troupe/http_client/client.hpp>
#include <troupe/rpc/provider.hpp>
#include <troupe/rpc/server.hpp>

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>
