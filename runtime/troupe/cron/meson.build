runtime_sources += files(
  'expression.cpp',
  'schedule.cpp',
)
