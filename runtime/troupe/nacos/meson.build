part_libraries = ['libcrypto']
part_sources = files(
  'nacos.cpp',
  'session.cpp',
)
