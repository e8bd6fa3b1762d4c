protoc = find_program('protoc', required: false, disabler: true)
grpc_plugin = find_program('grpc_cpp_plugin', required: false, disabler: true)
grpc_sources = generator(protoc,
  output: ['@BASENAME@.pb.cc', '@BASENAME@.pb.h', '@BASENAME@.grpc.pb.cc', '@BASENAME@.grpc.pb.h'],
  arguments: ['--proto_path=@CURRENT_SOURCE_DIR@', '--cpp_out=@BUILD_DIR@', '--grpc_out=@BUILD_DIR@',
              ['--plugin=protoc-gen-grpc=' + grpc_plugin.full_path()], '@INPUT@'])

executable('hello', 'hello.cpp', dependencies: troupe_dep)
executable('demo', 'demo.cpp', grpc_sources.process('demo.proto'), dependencies: [troupe_dep, all_parts])
executable('embed', 'embed.cpp', dependencies: troupe_dep)
executable('consumer', 'consumer.cpp', dependencies: [troupe_dep, kafka_dep])
executable('migrate', 'migrate.cpp', dependencies: [troupe_dep, sqlite_dep, postgres_dep, mysql_dep])
executable('cluster', 'cluster.cpp', dependencies: [troupe_dep, etcd_dep])

doctest = dependency('doctest', required: get_option('tests'), disabler: true)
executable('orders_test', 'orders_test.cpp', dependencies: [stage_dep, doctest],
           override_options: 'optimization=0')

# Each is a Meson project of its own too, so its own meson.build cannot be used here.
foreach name, parts : {'project': [], 'tutorial': [sqlite_dep]}
  executable(name + '_main', name / 'main.cpp', dependencies: [troupe_dep, parts],
             override_options: 'optimization=0')
  executable(name + '_test', name / 'service_test.cpp', dependencies: [stage_dep, parts, doctest],
             override_options: 'optimization=0')
endforeach
