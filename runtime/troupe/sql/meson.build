runtime_sources += files(
  'claims.cpp',
  'row_reader.cpp',
  'sql.cpp',
  'sql_server.cpp',
)
