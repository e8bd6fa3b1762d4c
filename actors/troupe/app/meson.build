actor_sources += files(
  'app.cpp',
  'command_line.cpp',
  'engine.cpp',
  'process.cpp',
  'signal_pipe.cpp',
)
