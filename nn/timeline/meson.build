nn_sources += files(
  'captions.c', 'markup.c', 'record.c', 'repeats.c', 'sentences.c', 'sidecar.c', 'subtitles.c',
  'textfile.c', 'timeline.c')
foreach name : ['icu-i18n', 'icu-uc', 'libxxhash']
  nn_private_deps += dependency(name, include_type: 'system')
endforeach
