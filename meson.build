project(
  'roster', 'cpp',
  version: run_command('python3', '-B', '.packaging/version.py', check: true).stdout().strip(),
  license: 'Apache-2.0',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++17', 'warning_level=3'],
)

top_level = not meson.is_subproject()
build_examples = get_option('examples').disable_auto_if(not top_level).allowed()
build_tests = get_option('tests').disable_auto_if(not top_level).allowed()

# Only the users of a tier need its libraries.
need_all = build_examples or build_tests
threads_dep = dependency('threads')
boost_json_dep = dependency(
  'boost', version: '>=1.81', modules: ['json'], include_type: 'system', required: need_all)
openssl_dep = dependency('openssl', required: need_all)
winsock_dep = host_machine.system() == 'windows' ? meson.get_compiler('cpp').find_library('ws2_32') : []

roster_core_dep = declare_dependency(
  include_directories: 'include', dependencies: [threads_dep, winsock_dep])
meson.override_dependency('roster-core', roster_core_dep)
if boost_json_dep.found()
  roster_json_dep = declare_dependency(dependencies: [roster_core_dep, boost_json_dep])
  meson.override_dependency('roster-json', roster_json_dep)
  if openssl_dep.found()
    roster_net_dep = declare_dependency(dependencies: [roster_json_dep, openssl_dep])
    meson.override_dependency('roster-net', roster_net_dep)
  endif
endif

python = find_program('python3')
custom_target(
  'roster-single-header',
  output: 'roster.hpp',
  command: [python, '-B', files('.packaging/single_header.py'), '@OUTPUT@'],
  build_always_stale: true,
  build_by_default: false,
)

if top_level
  install_subdir('include/roster', install_dir: get_option('includedir'))
  install_data('LICENSE', install_dir: get_option('datadir') / 'licenses/roster')
  pkgconfig_dir = get_option('datadir') / 'pkgconfig'
  to_include = run_command(
    python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]), end="")',
    get_option('prefix') / get_option('includedir'), get_option('prefix') / pkgconfig_dir,
    check: true,
  ).stdout()
  foreach package : [
    {'tier': 'core', 'requires': '', 'libs': '-pthread'},
    {'tier': 'json', 'requires': 'roster-core', 'libs': '-lboost_json'},
    {'tier': 'net', 'requires': 'roster-json openssl', 'libs': ''},
  ]
    configure_file(
      input: '.packaging/roster.pc.in',
      output: 'roster-@0@.pc'.format(package['tier']),
      configuration: package + {'version': meson.project_version(), 'to_include': to_include},
      install_dir: pkgconfig_dir,
    )
  endforeach
endif

# Prints the files that match a pattern. After adding a file, run `meson setup --reconfigure`.
glob = [python, '-c', 'import glob, sys; print(*sorted(glob.glob(sys.argv[1], recursive=True)))']

if build_examples
  subdir('examples')
endif
if build_tests
  subdir('tests')
endif
