sources = [
  'cluster.cpp',
  'elections.cpp',
  'named_endpoints.cpp',
  'options.cpp',
  'providers.cpp',
]
