sources = [
  'changes.cpp',
  'loader.cpp',
  'reloader.cpp',
]
