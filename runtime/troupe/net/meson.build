runtime_sources += files(
  'acceptor.cpp',
  'address.cpp',
  'dial.cpp',
  'listener.cpp',
  'server_url.cpp',
  'stream.cpp',
  'tls_context.cpp',
  'tls_options.cpp',
)
