subdir('emulator')

boost_test_dep = dependency('boost', modules: ['unit_test_framework'], include_type: 'system')
# Apart, since the runner's macro must come before any other file's include of Boost.Test.
test_main = static_library('roster-test-main', 'support/test_main.cpp', dependencies: boost_test_dep)

foreach name, suite : {
  'core': {'folders': ['unit/core'], 'needs': [roster_core_dep]},
  'json': {'folders': ['unit/json'], 'needs': [roster_json_dep]},
  'meeting': {'folders': ['unit/meeting', 'unit/run'], 'needs': [roster_json_dep, openssl_dep]},
  'net': {'folders': ['integration'], 'needs': [roster_net_dep, emulator_dep]},
}
  sources = []
  foreach folder : suite['folders']
    sources += run_command(glob, folder / '*.cpp', check: true).stdout().split()
  endforeach
  program = executable(
    'roster-test-' + name,
    sources,
    link_whole: test_main,
    dependencies: suite['needs'] + boost_test_dep,
  )
  test(name, program, args: '--report_level=short', timeout: 300)
endforeach
