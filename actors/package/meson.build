# How other builds find an installed Troupe. Its libraries are static, so each names all it needs.

# For each package: its libraries, what pkg-config finds for it, and further libraries.
packages = {
  'troupe': [['troupe', 'troupe-runtime'], ['fmt', 'tomlplusplus', 'openssl', 'zlib'],
             ['boost_json', 'caf_core', 'cctz', 'pthread']],
  'test': [['troupe-test'], [], []],
}
foreach name : built_parts
  packages += {name: [['troupe-' + name], get_variable(name + '_libraries'),
                      get_variable(name + '_plain_libraries')]}
endforeach

cmake_targets = []
foreach name, package : packages
  flags = ['-L${libdir}']
  foreach library : package[0] + package[2]
    flags += '-l' + library
  endforeach
  import('pkgconfig').generate(
    name: package[0][0],
    description: 'Troupe, a runtime in which services are CAF actors',
    libraries: flags,
    requires: (name == 'troupe' ? [] : ['troupe']) + package[1],
    extra_cflags: name == 'troupe' ? public_args : [])
  cmake_targets += '_troupe_target(@0@ "@1@" "@2@" "@3@")'.format(
    name, ';'.join(package[0]), ';'.join(package[1]), ';'.join(package[2]))
endforeach

cmake_folder = get_option('libdir') / 'cmake/Troupe'
configure_file(input: 'TroupeConfig.cmake.in', output: 'TroupeConfig.cmake', install_dir: cmake_folder,
  configuration: {
    'libdir': get_option('prefix') / get_option('libdir'),
    'includedir': get_option('prefix') / get_option('includedir'),
    'options': ' '.join(public_args),
    'targets': '\n'.join(cmake_targets),
  })
configure_file(input: 'TroupeConfigVersion.cmake.in', output: 'TroupeConfigVersion.cmake',
               install_dir: cmake_folder, configuration: {'version': meson.project_version()})
