part_libraries = []
part_sources = files(
  'etcd.cpp',
  'gateway.cpp',
  'session.cpp',
)
