nn_sources += files('catalogue.c', 'model.c')
subdir('text')
subdir('speech')
subdir('vision')
subdir('clip')
if fs.exists('identity.c')
  nn_sources += files('identity.c')
endif
