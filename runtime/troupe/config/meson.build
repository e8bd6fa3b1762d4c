runtime_sources += files(
  'config.cpp',
  'document.cpp',
  'variables.cpp',
)
