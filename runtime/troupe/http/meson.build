runtime_sources += files(
  'connection.cpp',
  'endpoint.cpp',
  'header_rules.cpp',
  'observer.cpp',
  'request.cpp',
  'request_parser.cpp',
  'response.cpp',
  'response_writer.cpp',
  'route_tree.cpp',
  'router.cpp',
  'server.cpp',
)
