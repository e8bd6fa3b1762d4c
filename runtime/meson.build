probe = cpp.run(files('coroutine_probe.cpp'), args: '-std=c++20', name: 'coroutine temporaries')
if not probe.compiled() or probe.returncode() != 0
  error('@0@ @1@ miscompiles C++20 coroutines. clang 19 works: CXX=clang++-19 meson setup build'
        .format(cpp.get_id(), cpp.version()))
endif

# What a program that includes Troupe's headers must be compiled with.
public = declare_dependency(
  include_directories: '.',
  compile_args: [
    '-DBOOST_ASIO_SEPARATE_COMPILATION',
    '-DBOOST_ASIO_RECYCLING_ALLOCATOR_CACHE_SIZE=8',
    # A task<> with no co_return is not a coroutine, and crashes.
    '-Werror=return-type',
  ],
  dependencies: [
    dependency('boost', version: '>=1.81', modules: ['json']),
    dependency('caf', fallback: 'caf'),
    dependency('fmt'),
    dependency('threads'),
    dependency('tomlplusplus'),
  ])

runtime_sources = []
foreach layer : ['core', 'codec', 'config', 'observe', 'caf', 'net', 'http', 'http_client',
                 'otlp', 'backend', 'sql', 'cron', 'rpc', 'discovery']
  subdir('troupe' / layer)
endforeach

# Only its headers: the library is loaded when it is first used.
curl = dependency('libcurl', version: '>=7.87').partial_dependency(compile_args: true, includes: true)

runtime_dep = declare_dependency(
  dependencies: public,
  link_with: static_library('troupe-runtime', runtime_sources,
    cpp_pch: 'pch/runtime.hpp',
    dependencies: [public, curl, dependency('openssl'), cpp.find_library('cctz'),
                   dependency('zlib')]))

# Each is a library of its own, behind the option of its name: `troupe-NAME` to other projects.
all_parts = []
foreach name : ['nacos', 'sqlite', 'postgres', 'mysql', 'redis', 'memcache', 'kafka', 'etcd',
                'grpc']
  # What a program that includes the part's headers needs too.
  part_exports = []
  subdir('troupe' / name)
  part = disabler()
  needed = []
  foreach library : part_libraries
    needed += dependency(library, required: get_option(name), disabler: true)
  endforeach
  if get_option(name).allowed()
    part = declare_dependency(
      dependencies: [runtime_dep, part_exports],
      link_with: static_library('troupe-' + name, part_sources,
        cpp_pch: 'pch/runtime.hpp',
        dependencies: [runtime_dep, part_exports, needed]))
  endif
  if not is_disabler(part)
    meson.override_dependency('troupe-' + name, part)
  endif
  set_variable(name + '_dep', part)
  all_parts += part
endforeach
