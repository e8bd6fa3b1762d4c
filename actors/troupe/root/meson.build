sources = [
  'membership.cpp',
  'needs_check.cpp',
  'plan.cpp',
  'plan_outline.cpp',
  'root_actor.cpp',
  'roster.cpp',
  'shutdown.cpp',
  'start_rules.cpp',
  'stop_order.cpp',
  'supervisor.cpp',
  'tree.cpp',
  'watchdog.cpp',
]
