#!/bin/sh
# Steps from a camera and a microphone, drawn on a preview, until Ctrl-C: launch-webcam.sh QUERY
# CAMERA, MICROPHONE and SCREEN name other elements, as in MICROPHONE="pipewiresrc target-object=NAME".
exec gst-launch-1.0 -q -e svgsink name=sink query="$1" location=- \
  ${MICROPHONE:-pulsesrc} ! audio/x-raw ! queue ! sink.audio_0 \
  ${CAMERA:-v4l2src} ! video/x-raw ! tee name=camera ! queue ! sink.video_0 \
  camera. ! queue ! videoconvert ! svgoverlay ! videoconvert ! ${SCREEN:-autovideosink}
