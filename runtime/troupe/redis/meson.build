part_libraries = ['hiredis']
sources = [
  'command.cpp',
  'connection.cpp',
  'habits.cpp',
  'redis.cpp',
  'reply.cpp',
  'subscription.cpp',
]
