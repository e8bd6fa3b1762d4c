sources = [
  'encoding.cpp',
  'exporter.cpp',
]
