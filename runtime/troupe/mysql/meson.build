part_libraries = ['libmariadb']
sources = [
  'connection.cpp',
  'login.cpp',
  'mysql.cpp',
  'values.cpp',
]
