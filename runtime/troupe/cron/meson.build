sources = [
  'expression.cpp',
  'schedule.cpp',
]
