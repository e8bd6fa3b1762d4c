executable('property', 'guarantees.cpp', 'main.cpp', 'players.cpp', 'world.cpp',
           override_options: ['unity=on', 'optimization=1'], dependencies: stage_dep)
