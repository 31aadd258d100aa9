nn_sources += files(
  'cache.c', 'captions.c', 'content.c', 'index.c', 'partfile.c', 'parts.c', 'markup.c',
  'record.c', 'repeats.c', 'sentences.c', 'sidecar.c', 'subtitles.c', 'text_tracks.c',
  'textfile.c', 'timeline.c', 'truncation.c')
foreach name : ['icu-i18n', 'icu-uc', 'libxxhash']
  nn_private_deps += dependency(name, include_type: 'system')
endforeach
