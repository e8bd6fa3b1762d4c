sources = [
  'etcd.cpp',
  'gateway.cpp',
  'session.cpp',
]
