project('greeter', 'cpp',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'buildtype=release'])

# An installed Troupe if there is one, else that of subprojects/troupe.wrap.
deps = [dependency('troupe'), dependency('troupe-sqlite')]

executable('greeter', 'main.cpp', dependencies: deps, install: true)

test('greeter', executable('greeter_test', 'service_test.cpp',
  dependencies: [deps, dependency('troupe-test'), dependency('doctest')],
  override_options: 'optimization=0'))
