executable('drill', 'drill.cpp', dependencies: [troupe_dep, sqlite_dep])
subdir('bench')
