cli_needs = [roster_net_dep, dependency('CLI11', include_type: 'system')]

cli_sources = []
foreach source : run_command(glob, '**/*.cpp', check: true).stdout().split()
  cli_sources += source == 'network.cpp' ? [] : source
endforeach

# In a unity build, Beast gets a compiler of its own.
cli_network = static_library('roster-network', 'network.cpp', dependencies: cli_needs)
executable(
  'roster', cli_sources,
  cpp_args: '-DROSTER_SOURCE_MODELS="@0@"'.format(meson.current_source_dir() / '../models'),
  link_with: cli_network,
  dependencies: cli_needs,
  install: get_option('install_command'),
)

if get_option('install_command')
  install_subdir(
    '../models', install_dir: get_option('datadir') / 'roster', exclude_directories: '__pycache__')
endif
