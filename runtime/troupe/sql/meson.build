runtime_sources += files(
  'row_reader.cpp',
  'sql.cpp',
)
