actor_sources += files(
  'plan.cpp',
  'plan_outline.cpp',
  'root_actor.cpp',
  'roster.cpp',
  'shutdown.cpp',
  'supervisor.cpp',
  'tree.cpp',
  'watchdog.cpp',
)
