# It is built only on request, and only where Gloo is installed (libgloo-dev on Debian).
gloo = meson.get_compiler('cpp').find_library('gloo', has_headers: 'gloo/context.h', required: false)
if gloo.found()
  executable(
    'roster-example-gloo', 'all_reduce.cpp', 'roster.cpp',
    dependencies: [roster_core_dep, gloo],
    build_by_default: false,
    override_options: ['unity=off'],
  )
endif
