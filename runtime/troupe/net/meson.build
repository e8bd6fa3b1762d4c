runtime_sources += files(
  'acceptor.cpp',
  'address.cpp',
  'listener.cpp',
  'stream.cpp',
  'tls_context.cpp',
)
