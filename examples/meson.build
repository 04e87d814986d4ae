subdir('cli')
subdir('compile_once')
subdir('gloo')
subdir('no_exceptions')

foreach source : run_command(glob, '*.cpp', check: true).stdout().split()
  executable('roster-example-' + source.split('.')[0], source, dependencies: roster_net_dep)
endforeach
