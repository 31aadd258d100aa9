nn_sources += files('language.c', 'spelling.c', 'text.c', 'wordpiece.c')
