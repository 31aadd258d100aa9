gst_video_dep = dependency('gstreamer-video-1.0', include_type: 'system')
gst_audio_dep = dependency('gstreamer-audio-1.0', include_type: 'system')
gst_tag_dep = dependency('gstreamer-tag-1.0', include_type: 'system')

plugin_dir = get_option('prefix') / get_option('libdir') / 'gstreamer-1.0'

svgraph_plugin = shared_module('gstsvgraph',
  files(
    'common/filter.c',
    'common/properties.c',
    'common/stream.c',
    'common/upstream.c',
    'encode/bitstream.c',
    'encode/encoding.c',
    'encode/feed.c',
    'encode/inbox.c',
    'encode/item.c',
    'encode/ledger.c',
    'encode/narration.c',
    'encode/pads.c',
    'encode/picture.c',
    'encode/plan.c',
    'encode/resampler.c',
    'encode/spool.c',
    'encode/stretch.c',
    'encode/thinner.c',
    'encode/worker.c',
    'plugin.c',
    'svgencode.c',
    'svgparse.c',
  ),
  dependencies: [nn_dep, gst_dep, gst_video_dep, gst_audio_dep, gst_tag_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: plugin_dir,
  install_rpath: '$ORIGIN/..')
