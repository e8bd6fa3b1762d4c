project('greeter', 'cpp',
  meson_version: '>=1.0.0',
  default_options: ['buildtype=release'])
add_project_arguments('-std=c++23', language: 'cpp')

# An installed Troupe if there is one, else that of subprojects/troupe.wrap.
deps = [dependency('troupe')]

executable('greeter', 'main.cpp', dependencies: deps, install: true)

test('greeter', executable('greeter_test', 'service_test.cpp',
  dependencies: [deps, dependency('troupe-test'), dependency('doctest')],
  override_options: 'optimization=0'))
