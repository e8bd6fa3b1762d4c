# All that depends on the internals of CAF 0.17 is here. It is compiled with the actors, which
# precompile CAF's headers.
caf_sources = files(
  'actor_host.cpp',
  'errors.cpp',
  'pinned_actor.cpp',
)
