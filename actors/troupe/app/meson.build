sources = [
  'app.cpp',
  'command_line.cpp',
  'engine.cpp',
  'process.cpp',
  'remote.cpp',
  'signal_pipe.cpp',
  'status_text.cpp',
  'systemd.cpp',
]
