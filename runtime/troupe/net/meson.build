sources = [
  'acceptor.cpp',
  'address.cpp',
  'dial.cpp',
  'listener.cpp',
  'server_url.cpp',
  'shedder.cpp',
  'sockets.cpp',
  'stream.cpp',
  'tls_context.cpp',
  'tls_options.cpp',
]
