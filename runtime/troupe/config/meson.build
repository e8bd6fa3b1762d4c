sources = [
  'config.cpp',
  'document.cpp',
  'file_watch.cpp',
  'files.cpp',
  'json_value.cpp',
  'listing.cpp',
  'parse_toml.cpp',
  'schema.cpp',
  'toml.cpp',
  'variables.cpp',
]
