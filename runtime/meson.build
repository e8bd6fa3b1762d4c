# What a program that includes Troupe's headers must be compiled with.
public_args = [
  '-DBOOST_ASIO_SEPARATE_COMPILATION',
  '-DBOOST_ASIO_RECYCLING_ALLOCATOR_CACHE_SIZE=8',
  # A task<> with no co_return is not a coroutine, and crashes.
  '-Werror=return-type',
  # GCC takes the allocation of an Asio coroutine's frame for a mismatch.
  '-Wno-mismatched-new-delete',
]
public_libraries = [
  dependency('boost', version: '>=1.81', modules: ['json']),
  dependency('caf', fallback: 'caf'),
  dependency('fmt'),
  dependency('threads'),
  dependency('tomlplusplus'),
]
public = declare_dependency(include_directories: '.', compile_args: public_args,
                            dependencies: public_libraries)

runtime_sources = []
foreach name : runtime_folders
  runtime_sources += units[name]
endforeach

# Only its headers: the library is loaded when it is first used.
curl = dependency('libcurl', version: '>=7.87').partial_dependency(compile_args: true, includes: true)
runtime_libraries = [dependency('openssl'), cpp.find_library('cctz'), dependency('zlib')]
runtime_library = static_library('troupe-runtime', runtime_sources,
  cpp_pch: 'pch/runtime.hpp',
  dependencies: [public, curl, runtime_libraries],
  install: installs)
runtime_dep = declare_dependency(dependencies: public, link_with: runtime_library)

all_parts = []
built_parts = []
foreach name : part_folders
  needed = []
  foreach library : get_variable(name + '_libraries')
    needed += dependency(library, required: get_option(name), disabler: true)
  endforeach
  foreach library : get_variable(name + '_plain_libraries')
    needed += cpp.find_library(library, required: get_option(name), disabler: true)
  endforeach
  part = disabler()
  if get_option(name).allowed()
    part = declare_dependency(
      dependencies: [runtime_dep, needed],
      link_with: static_library('troupe-' + name, units[name],
                                dependencies: [runtime_dep, needed], install: installs,
                                build_by_default: installs))
  endif
  if not is_disabler(part)
    built_parts += name
    meson.override_dependency('troupe-' + name, part)
  endif
  set_variable(name + '_dep', part)
  all_parts += part
endforeach
