sources = [
  'monitor_actor.cpp',
]
