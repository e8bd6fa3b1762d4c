sources = [
  'membership.cpp',
  'plan.cpp',
  'plan_outline.cpp',
  'root_actor.cpp',
  'roster.cpp',
  'shutdown.cpp',
  'stop_order.cpp',
  'supervisor.cpp',
  'tree.cpp',
  'watchdog.cpp',
]
