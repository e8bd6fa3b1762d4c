# All that depends on the internals of CAF 0.17 is here. It is compiled with the actors, which
# precompile CAF's headers.
sources = [
  'actor_host.cpp',
  'ask.cpp',
  'errors.cpp',
  'message_queue.cpp',
  'pinned_actor.cpp',
  'race_detector.cpp',
  'stepped_system.cpp',
]
