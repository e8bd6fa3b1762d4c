part_libraries = []
part_sources = files(
  'client.cpp',
  'conversions.cpp',
  'registry.cpp',
  'server.cpp',
  'server_call.cpp',
)
foreach library : ['grpc++', 'protobuf']
  part_exports += dependency(library, required: get_option('grpc'), disabler: true)
endforeach
part_exports += cpp.find_library('grpc++_reflection', required: get_option('grpc'), disabler: true)
