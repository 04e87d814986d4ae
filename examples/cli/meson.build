cli_needs = [roster_net_dep, dependency('CLI11', include_type: 'system')]

# Keeps the path of the checkout out of debug information and assertions.
cli_flags = '-ffile-prefix-map=@0@=.'.format(meson.project_source_root())

cli_sources = []
foreach source : run_command(glob, '**/*.cpp', check: true).stdout().split()
  cli_sources += source == 'network.cpp' ? [] : source
endforeach

# In a unity build, Beast gets a compiler of its own.
cli_network = static_library(
  'roster-network', 'network.cpp', cpp_args: cli_flags, dependencies: cli_needs)
executable(
  'roster', cli_sources,
  cpp_args: cli_flags,
  link_with: cli_network,
  dependencies: cli_needs,
  install: get_option('install_command'),
)

# The command looks for its training programs beside its own folder, as they lie in an install.
cli_share = meson.current_build_dir() / '../share/roster'
run_command('mkdir', '-p', cli_share, check: true)
run_command('ln', '-sfn', meson.current_source_dir() / '../models', cli_share / 'models', check: true)

if get_option('install_command')
  install_subdir(
    '../models', install_dir: get_option('datadir') / 'roster', exclude_directories: '__pycache__')
endif
