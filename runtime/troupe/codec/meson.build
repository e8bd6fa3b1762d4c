sources = [
  'base64.cpp',
  'byte_size.cpp',
  'json_parser.cpp',
  'json_writer.cpp',
  'msgpack.cpp',
  'reader.cpp',
]
