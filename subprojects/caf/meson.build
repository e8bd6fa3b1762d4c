# Finds the installed CAF, which ships no pkg-config file.
project('caf', 'cpp', version: '0.17')

cpp = meson.get_compiler('cpp')
core = cpp.find_library('caf_core', has_headers: ['caf/config.hpp'], required: false)
if not core.found()
  error('CAF 0.17 is missing; on Debian 12, install libcaf-dev')
endif
if cpp.get_define('CAF_VERSION', prefix: '#include <caf/config.hpp>').to_int() / 100 != 17
  error('the installed CAF is not version 0.17')
endif

meson.override_dependency('caf', declare_dependency(dependencies: core))
