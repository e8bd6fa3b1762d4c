part_libraries = ['hiredis']
part_sources = files(
  'command.cpp',
  'connection.cpp',
  'habits.cpp',
  'redis.cpp',
  'reply.cpp',
  'subscription.cpp',
)
