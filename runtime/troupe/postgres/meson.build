part_libraries = ['libpq', 'libcrypto']
sources = [
  'connection.cpp',
  'login.cpp',
  'placeholders.cpp',
  'postgres.cpp',
  'values.cpp',
]
