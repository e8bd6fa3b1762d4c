part_libraries = ['rdkafka']
sources = [
  'cluster.cpp',
  'consumer.cpp',
  'event_queue.cpp',
  'kafka.cpp',
  'library.cpp',
  'partition_reader.cpp',
  'producer.cpp',
  'race_detector.cpp',
]
