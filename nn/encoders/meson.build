subdir('text')
subdir('speech')
subdir('vision')
if fs.exists('identity.c')
  nn_sources += files('identity.c')
endif
