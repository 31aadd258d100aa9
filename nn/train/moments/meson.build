nn_sources += files(
  '../arrays.c',
  '../word_vectors.c',
  'annotations.c',
  'feature_set.c',
  'pictures.c',
  'qvhighlights.c',
  'timeline_set.c',
  'trainer.c',
)
nn_private_deps += dependency('libarchive', include_type: 'system')
