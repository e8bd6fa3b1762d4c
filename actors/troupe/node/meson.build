actor_sources += files(
  'access.cpp',
  'node.cpp',
)
