actor_sources += files(
  'changes.cpp',
  'loader.cpp',
  'reloader.cpp',
)
