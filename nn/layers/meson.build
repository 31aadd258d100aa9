nn_sources += files('norm.c', 'recurrent.c')
