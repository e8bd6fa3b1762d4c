nacos_dep = disabler()
if get_option('nacos').allowed()
  nacos_dep = declare_dependency(
    dependencies: runtime_dep,
    link_with: static_library('troupe-nacos', 'nacos.cpp', 'session.cpp',
      dependencies: [runtime_dep, dependency('libcrypto')]))
  meson.override_dependency('troupe-nacos', nacos_dep)
endif
