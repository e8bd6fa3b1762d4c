runtime_sources += files(
  'byte_size.cpp',
  'json_parser.cpp',
  'json_writer.cpp',
  'reader.cpp',
)
