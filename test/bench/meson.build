h2o = dependency('libh2o-evloop', required: false, disabler: true, include_type: 'system')
executable('h2o_peer', 'h2o_peer.cpp', dependencies: [h2o, dependency('openssl'), public])
executable('paced_client', 'paced_client.cpp', dependencies: dependency('fmt'))

executable('subject', 'subject.cpp', 'subject_actors.cpp', 'subject_costs.cpp', 'subject_web.cpp',
           override_options: 'unity=on', dependencies: troupe_dep)

executable('callers', 'callers.cpp', tally_sources, dependencies: [troupe_dep, all_parts])
libraries = [dependency('fmt')]
foreach name : ['libmariadb', 'libmemcached', 'rdkafka', 'sqlite3']
  libraries += dependency(name, required: false, disabler: true)
endforeach
executable('library_peer', 'library_peer.cpp', dependencies: libraries)
executable('grpc_peer', 'grpc_peer.cpp', tally_sources,
  dependencies: [dependency('fmt'), dependency('grpc++', required: false, disabler: true),
                 dependency('protobuf', required: false, disabler: true)])
