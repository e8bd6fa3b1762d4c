sources = [
  'directory.cpp',
  'lifecycle.cpp',
  'listeners.cpp',
  'loop_pool.cpp',
  'names.cpp',
  'readiness.cpp',
  'status_board.cpp',
]
