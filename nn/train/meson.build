nn_sources += files('loop.c', 'optimiser.c')

subdir('moments')
subdir('graph')
