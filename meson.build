project('troupe', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'buildtype=custom', 'optimization=2', 'debug=false',
                    'warning_level=2'])

cpp = meson.get_compiler('cpp')

# The order is the layering: each folder uses only those before it.
subdir('runtime')
subdir('actors')
if not meson.is_subproject()
  subdir('sample')
  subdir('test')
endif
