sources = [
  'claims.cpp',
  'row_reader.cpp',
  'sql.cpp',
  'sql_server.cpp',
]
