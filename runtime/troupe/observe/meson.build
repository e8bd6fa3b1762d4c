sources = [
  'log_format.cpp',
  'log_queue.cpp',
  'logger.cpp',
  'metric_registry.cpp',
  'metric_writer.cpp',
  'metrics.cpp',
  'process_metrics.cpp',
  'span.cpp',
  'status_meter.cpp',
  'tracer.cpp',
]
