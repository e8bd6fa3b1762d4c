sources = [
  'cluster.cpp',
  'named_endpoints.cpp',
  'options.cpp',
  'providers.cpp',
]
