nn_sources += files('change.c', 'detector.c', 'picture.c', 'pixels.c', 'resnet.c', 'shots.c', 'tones.c',
  'visual_track.c')
