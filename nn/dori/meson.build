nn_sources += files(
  'config.c',
  'loss.c',
  'network.c',
  'spans.c',
  'spatial.c',
  'stored.c',
  'terms.c',
)
nn_private_deps += cc.find_library('stemmer', has_headers: 'libstemmer.h')
