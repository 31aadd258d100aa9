nn_sources += files('first_pass.c', 'names.c', 'summary.c')
