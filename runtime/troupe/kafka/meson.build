part_libraries = ['rdkafka']
part_sources = files(
  'consumer.cpp',
  'event_queue.cpp',
  'kafka.cpp',
  'library.cpp',
  'partition_reader.cpp',
  'producer.cpp',
)
