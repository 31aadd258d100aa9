nn_sources += files(
  'arena.c', 'elementwise.c', 'layout.c', 'products.c', 'reduce.c', 'run.c', 'safetensors.c',
  'safetensors_writer.c', 'sequences.c', 'store.c', 'tape.c', 'threads.c', 'window.c')
nn_private_deps += [dependency('zlib'), dependency('threads'), dependency('openmp', language: 'c')]
