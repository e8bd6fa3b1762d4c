sources = [
  'access.cpp',
  'event_stream.cpp',
  'exposition.cpp',
  'node.cpp',
  'page.cpp',
]
