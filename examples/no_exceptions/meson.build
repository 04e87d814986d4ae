without_exceptions = static_library(
  'roster-without-exceptions', 'main.cpp',
  dependencies: roster_json_dep,
  override_options: ['cpp_eh=none', 'cpp_rtti=false'],
)
executable(
  'roster-example-no_exceptions', 'https.cpp',
  link_with: without_exceptions,
  dependencies: roster_net_dep,
)
