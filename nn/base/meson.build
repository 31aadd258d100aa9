nn_sources += files('base.c')
