nn_sources += files('bpe.c', 'clip.c')
