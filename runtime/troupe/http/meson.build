sources = [
  'connection.cpp',
  'endpoint.cpp',
  'header_rules.cpp',
  'observer.cpp',
  'request.cpp',
  'response.cpp',
  'response_writer.cpp',
  'route_tree.cpp',
  'router.cpp',
  'server.cpp',
]
# It turns Beast's assertions off.
sources_apart = ['request_parser.cpp']
