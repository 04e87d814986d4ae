executable(
  'roster-example-compile_once', 'main.cpp', 'roster.cpp',
  dependencies: roster_net_dep,
  # A unity build would put the two files together again.
  override_options: ['unity=off'],
)
