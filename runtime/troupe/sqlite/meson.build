part_libraries = ['sqlite3']
sources = [
  'connection.cpp',
  'pool.cpp',
  'readers.cpp',
  'sqlite.cpp',
]
