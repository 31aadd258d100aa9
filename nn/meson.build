nn_sources = []
nn_private_deps = []

subdir('base')
subdir('tensor')
subdir('cpu')
subdir('layers')
subdir('cvapi')
subdir('timeline')
subdir('results')
subdir('encoders')
subdir('svgraph')
subdir('dori')
subdir('search')
subdir('train')

# Shared, so that the command and the plugin use one copy of the weights.
nn_library = shared_library('svgraph', nn_sources,
  include_directories: root_include,
  c_args: '-DSV_DATA_DIR="@0@"'.format(data_dir),
  dependencies: [gio_dep, json_dep, m_dep, nn_private_deps],
  version: meson.project_version(),
  install: true)

nn_dep = declare_dependency(
  link_with: nn_library,
  include_directories: root_include,
  dependencies: [gio_dep, json_dep, m_dep])
