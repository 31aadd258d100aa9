executable('encoders', 'encoders.c', dependencies: [nn_dep, dnnl_dep], build_by_default: false)
executable('first-pass', 'first_pass.c', dependencies: nn_dep, build_by_default: false)
executable('replay', 'replay.c', dependencies: nn_dep, build_by_default: false)
executable('gpu', 'gpu.c', '../tests/cuda/examples.c', '../tests/cuda/unpinned.c', dependencies: nn_dep,
  build_by_default: false)
