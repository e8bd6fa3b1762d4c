part_libraries = []
part_sources = files(
  'connection.cpp',
  'memcache.cpp',
  'protocol.cpp',
)
