part_libraries = ['sqlite3']
part_sources = files(
  'connection.cpp',
  'pool.cpp',
  'readers.cpp',
  'sqlite.cpp',
)
