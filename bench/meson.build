executable('encoders', 'encoders.c', dependencies: [nn_dep, dnnl_dep], build_by_default: false)
