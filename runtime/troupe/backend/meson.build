sources = [
  'blocking_wait.cpp',
  'call.cpp',
  'connection.cpp',
  'failures.cpp',
  'lane.cpp',
  'meter.cpp',
  'pool.cpp',
  'stock.cpp',
  'stream_connection.cpp',
]
