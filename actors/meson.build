actor_sources = caf_sources
foreach layer : ['lifecycle', 'component', 'unit', 'monitor', 'node', 'root', 'reload', 'app']
  subdir('troupe' / layer)
endforeach
subdir('troupe/node/page')

troupe_dep = declare_dependency(
  include_directories: '.',
  dependencies: runtime_dep,
  link_with: static_library('troupe', actor_sources,
    cpp_pch: 'pch/actors.hpp',
    include_directories: page_include,
    dependencies: [runtime_dep, dependency('CLI11'), dependency('libcrypto')]))

meson.override_dependency('troupe', troupe_dep)
