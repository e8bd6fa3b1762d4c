part_libraries = ['grpc++', 'protobuf']
part_plain_libraries = ['grpc++_reflection']
sources = [
  'client.cpp',
  'client_call.cpp',
  'conversions.cpp',
  'registry.cpp',
  'server.cpp',
  'server_call.cpp',
  'unary_call.cpp',
]
