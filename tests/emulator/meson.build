emulator_needs = [boost_json_dep, openssl_dep, threads_dep]

emulator_lib = static_library(
  'roster-emulator-lib',
  'access.cpp',
  'compute.cpp',
  'compute_groups.cpp',
  'compute_instances.cpp',
  'compute_operations.cpp',
  'compute_resources.cpp',
  'crypto.cpp',
  'emulator.cpp',
  'field_mask.cpp',
  'filter.cpp',
  'front_end.cpp',
  'message.cpp',
  'metadata_server.cpp',
  'oauth.cpp',
  'options.cpp',
  'pager.cpp',
  'pattern.cpp',
  'scenario.cpp',
  'scenario_vms.cpp',
  'server.cpp',
  'text.cpp',
  'tpu.cpp',
  'world.cpp',
  dependencies: emulator_needs,
  override_options: ['unity=on', 'unity_size=100'],
)

emulator_dep = declare_dependency(
  link_with: emulator_lib,
  include_directories: include_directories('.'),
  dependencies: emulator_needs,
)

emulator_exe = executable('roster-emulator', 'main.cpp', dependencies: emulator_dep)
