h2o = dependency('libh2o-evloop', required: false, disabler: true, include_type: 'system')
executable('h2o_peer', 'h2o_peer.cpp', dependencies: h2o)
