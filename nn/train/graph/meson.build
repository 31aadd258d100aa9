nn_sources += files(
  'annotations.c',
  'corpus.c',
  'labelling.c',
  'losses.c',
  'marked.c',
  'metrics.c',
  'script.c',
  'trainer.c',
  'treebank.c',
)
