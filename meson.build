project('troupe', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['buildtype=custom', 'optimization=2', 'debug=false', 'warning_level=2',
                    'pkgconfig.relocatable=true'])

cpp = meson.get_compiler('cpp')
installs = not meson.is_subproject()

if (not cpp.version().version_compare(cpp.get_id() == 'clang' ? '>=22' : '>=16') or
    not cpp.get_define('_GLIBCXX_RELEASE', prefix: '#include <cstddef>').version_compare('>=16'))
  error('Troupe needs GCC 16, or clang 22 with the libstdc++ of GCC 16. Name it in CXX.')
endif
# The `cpp_std` of Debian 12's Meson ends at C++20.
add_project_arguments('-std=c++23', language: 'cpp')
# Debian's Abseil, under gRPC, includes <ciso646>, which warns.
add_project_arguments('-Wno-cpp', language: 'cpp')

# Lets ccache reuse what was compiled against an equal precompiled header, and has that header's
# templates instantiated once.
if cpp.get_id() == 'clang'
  add_project_arguments('-Xclang', '-fno-pch-timestamp', '-fpch-instantiate-templates', language: 'cpp')
else
  # GCC takes a folder's sources, which are included, for headers.
  add_project_arguments('-Wno-subobject-linkage', language: 'cpp')
  # Otherwise it inlines no external function in position-independent code.
  add_project_arguments('-fno-semantic-interposition', language: 'cpp')
endif

# The order is the layering: each folder uses only those before it.
runtime_folders = ['core', 'codec', 'config', 'observe', 'net', 'http', 'http_client', 'otlp',
                   'backend', 'sql', 'cron', 'rpc', 'discovery']
# Each is a library of its own, behind the option of its name: `troupe-NAME` to other projects.
part_folders = ['nacos', 'sqlite', 'postgres', 'mysql', 'redis', 'memcache', 'kafka', 'etcd', 'grpc']
actor_folders = ['lifecycle', 'component', 'unit', 'monitor', 'node', 'root', 'reload', 'app']

# A folder lists its `sources`, which are compiled as one, and any `sources_apart`. A part also
# names the `part_libraries` that pkg-config finds, and any `part_plain_libraries`.
units = {}
foreach top, names : {'runtime': runtime_folders + part_folders + ['caf'],
                      'actors': actor_folders + ['test']}
  not_headers = []
  foreach name : names
    sources_apart = []
    part_libraries = []
    part_plain_libraries = []
    subdir(top / 'troupe' / name)
    includes = []
    foreach source : sources
      includes += f'#include "troupe/@name@/@source@"'
    endforeach
    compiled = [configure_file(input: 'folder.cpp.in', output: name + '.cpp',
                               configuration: {'includes': '\n'.join(includes)})]
    foreach source : sources_apart
      compiled += files(top / 'troupe' / name / source)
    endforeach
    foreach file : sources + sources_apart + ['meson.build']
      not_headers += name / file
    endforeach
    units += {name: compiled}
    set_variable(name + '_libraries', part_libraries)
    set_variable(name + '_plain_libraries', part_plain_libraries)
  endforeach
  if installs
    install_subdir(top / 'troupe', install_dir: get_option('includedir'),
                   exclude_files: not_headers, exclude_directories: 'node/page')
  endif
endforeach

subdir('runtime')
subdir('actors')
if not meson.is_subproject()
  subdir('actors/package')
  subdir('sample')
  subdir('test')
endif
