nn_sources += files('norm.c', 'recurrent.c', 'transformer.c')
