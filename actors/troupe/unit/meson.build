sources = [
  'block_actor.cpp',
  'block_set.cpp',
  'candidacy.cpp',
  'component_holds.cpp',
  'env.cpp',
  'inbox.cpp',
  'instance.cpp',
  'job_runner.cpp',
  'mailbox.cpp',
  'ports.cpp',
  'ready_check.cpp',
  'stop_sequence.cpp',
  'unit_actor.cpp',
  'unit_metrics.cpp',
  'unit_spec.cpp',
]
# A program with no cron job then links no time zone library.
sources_apart = ['cron_job.cpp']
