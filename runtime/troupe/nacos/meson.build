part_libraries = ['libcrypto']
sources = [
  'nacos.cpp',
  'session.cpp',
]
