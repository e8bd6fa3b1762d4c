part_libraries = ['libmariadb']
part_sources = files(
  'connection.cpp',
  'login.cpp',
  'mysql.cpp',
  'values.cpp',
)
