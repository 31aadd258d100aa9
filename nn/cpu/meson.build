dnnl_dep = cc.find_library('dnnl', has_headers: 'dnnl.h')

# The kernels are unusable without the vectoriser, so they are optimised in every kind of build.
cpu_kernels = static_library('cpu-kernels',
  'attention.c', 'cpu.c', 'elementwise.c', 'gru.c', 'key_cache.c', 'linear.c', 'matmul.c', 'normalise.c',
  'onednn.c', 'packed.c', 'rows.c',
  include_directories: root_include,
  c_args: '-ffp-contract=fast',
  dependencies: [gio_dep, dnnl_dep],
  override_options: 'optimization=3')
nn_private_deps += declare_dependency(link_whole: cpu_kernels, dependencies: dnnl_dep)
