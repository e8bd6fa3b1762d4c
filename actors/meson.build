subdir('troupe/node/page')

actor_sources = []
foreach name : ['caf'] + actor_folders
  actor_sources += units[name]
endforeach

troupe_library = static_library('troupe', actor_sources,
  cpp_pch: 'pch/actors.hpp',
  include_directories: page_include,
  dependencies: [runtime_dep, dependency('CLI11'), dependency('libcrypto')],
  install: installs)
troupe_dep = declare_dependency(include_directories: '.', dependencies: runtime_dep,
                                link_with: troupe_library)
meson.override_dependency('troupe', troupe_dep)

stage_library = static_library('troupe-test', units['test'], dependencies: troupe_dep,
                               install: installs)
stage_dep = declare_dependency(dependencies: troupe_dep, link_with: stage_library)
meson.override_dependency('troupe-test', stage_dep)
