runtime_sources += files(
  'encoding.cpp',
  'exporter.cpp',
)
