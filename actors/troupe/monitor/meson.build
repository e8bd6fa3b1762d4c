actor_sources += files(
  'monitor_actor.cpp',
)
