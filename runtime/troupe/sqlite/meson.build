sqlite3 = dependency('sqlite3', required: get_option('sqlite'), disabler: true)

sqlite_dep = declare_dependency(
  dependencies: runtime_dep,
  link_with: static_library('troupe-sqlite', 'connection.cpp', 'pool.cpp', 'sqlite.cpp',
    dependencies: [runtime_dep, sqlite3]))

if sqlite3.found()
  meson.override_dependency('troupe-sqlite', sqlite_dep)
endif
