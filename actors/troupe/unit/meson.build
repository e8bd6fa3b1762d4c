actor_sources += files(
  'block_actor.cpp',
  'block_set.cpp',
  'component_holds.cpp',
  'env.cpp',
  'inbox.cpp',
  'instance.cpp',
  'job_runner.cpp',
  'mailbox.cpp',
  'ready_check.cpp',
  'stop_sequence.cpp',
  'unit_actor.cpp',
  'unit_spec.cpp',
)
