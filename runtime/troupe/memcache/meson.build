sources = [
  'connection.cpp',
  'memcache.cpp',
  'protocol.cpp',
]
