nn_sources += files('language.c', 'text.c', 'wordpiece.c')
