runtime_sources += files(
  'log_format.cpp',
  'log_queue.cpp',
  'logger.cpp',
)
