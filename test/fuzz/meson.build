fuzz_targets = declare_dependency(
  link_with: static_library('fuzz-targets', 'http_server.cpp', 'parsers.cpp',
                            dependencies: [runtime_dep, memcache_dep, postgres_dep]),
  dependencies: [runtime_dep, memcache_dep, postgres_dep])

# Only `./dev fuzz` builds it, with everything instrumented.
executable('fuzz', 'main.cpp', dependencies: fuzz_targets, link_args: '-fsanitize=fuzzer',
           build_by_default: false)
