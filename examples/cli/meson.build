cli_static = get_option('static_command')
cli_needs = [
  roster_core_dep,
  dependency('CLI11', include_type: 'system'),
  dependency('openssl', static: cli_static),
  dependency('boost', version: '>=1.81', modules: ['json', 'container'], static: cli_static,
             include_type: 'system'),
]

# Keeps the path of the checkout out of debug information and assertions.
cli_flags = '-ffile-prefix-map=@0@=.'.format(meson.project_source_root())

cli_sources = []
foreach source : run_command(glob, '**/*.cpp', check: true).stdout().split()
  if source != 'backends/network.cpp' and (cli_static or not source.startswith('static_link/'))
    cli_sources += source
  endif
endforeach

# In a unity build, Beast gets a compiler of its own.
cli_network = static_library(
  'roster-network', 'backends/network.cpp', include_directories: '.', cpp_args: cli_flags, dependencies: cli_needs)
cli = executable(
  'roster', cli_sources,
  cpp_args: cli_flags,
  link_args: cli_static ? ['-static'] : [],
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
  install_data('../roster.service', install_dir: 'lib/systemd/system')
endif

if get_option('install_command') and meson.can_run_host_binaries()
  cli_data = get_option('datadir')
  foreach name, made : {
    'roster.1': {'by': ['man'], 'in': get_option('mandir') / 'man1'},
    'roster.bash': {'by': ['completion', 'bash'], 'in': cli_data / 'bash-completion/completions'},
    'roster.fish': {'by': ['completion', 'fish'], 'in': cli_data / 'fish/vendor_completions.d'},
    '_roster': {'by': ['completion', 'zsh'], 'in': cli_data / 'zsh/site-functions'},
  }
    custom_target(name, output: name, command: [cli, made['by']], capture: true, install: true,
                  install_dir: made['in'])
  endforeach
endif
