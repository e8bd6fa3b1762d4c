sources = [
  'component_actor.cpp',
  'component_spec.cpp',
  'handle.cpp',
]
