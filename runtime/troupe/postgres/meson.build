part_libraries = ['libpq', 'libcrypto']
part_sources = files(
  'connection.cpp',
  'login.cpp',
  'placeholders.cpp',
  'postgres.cpp',
  'values.cpp',
)
