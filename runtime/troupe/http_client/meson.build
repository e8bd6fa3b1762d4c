sources = [
  'client.cpp',
  'curl_library.cpp',
  'transfer.cpp',
  'transfer_pool.cpp',
]
