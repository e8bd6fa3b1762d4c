executable('hello', 'hello.cpp', dependencies: troupe_dep)
executable('demo', 'demo.cpp', dependencies: [troupe_dep, nacos_dep, sqlite_dep])
executable('embed', 'embed.cpp', dependencies: troupe_dep)
