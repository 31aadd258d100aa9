nn_sources += files('align.c', 'decode.c', 'listen.c', 'mel.c', 'sound_track.c', 'settle.c', 'speech.c',
  'vocabulary.c', 'voice.c', 'whisper.c', 'words.c')
