cli_sources = run_command('sh', '-c', 'find . -name "*.c" | sort', check: true).stdout().split()
svgraph_command = []
if fs.exists('main.c')
  cli_deps = [nn_dep, gst_dep]
  foreach name : ['gstreamer-app-1.0', 'gstreamer-video-1.0', 'gstreamer-audio-1.0', 'gstreamer-pbutils-1.0',
                  'gio-unix-2.0', 'libcurl', 'libgvc', 'libsoup-3.0']
    cli_deps += dependency(name, include_type: 'system')
  endforeach
  if fs.exists('pages/meson.build')
    subdir('pages')
  endif
  svgraph_command = executable('svgraph', cli_sources, dependencies: cli_deps, install: true)
endif
if fs.exists('help/meson.build')
  subdir('help')
endif
