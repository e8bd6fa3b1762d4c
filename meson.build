project('troupe', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'buildtype=custom', 'optimization=2', 'debug=false',
                    'warning_level=2'])

cpp = meson.get_compiler('cpp')

# Lets ccache reuse what was compiled against an equal precompiled header, and has that header's
# templates instantiated once.
if cpp.get_id() == 'clang'
  add_project_arguments('-Xclang', '-fno-pch-timestamp', '-fpch-instantiate-templates', language: 'cpp')
endif

# The order is the layering: each folder uses only those before it.
subdir('runtime')
subdir('actors')
if not meson.is_subproject()
  subdir('sample')
  subdir('test')
endif
