sources = [
  'memory_store.cpp',
  'pipe_client.cpp',
  'seeds.cpp',
  'stage.cpp',
]
