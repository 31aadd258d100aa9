#!/bin/sh
# A video's steps, its graph and a moment, as JSON Lines: launch-file.sh VIDEO QUERY
exec gst-launch-1.0 -q filesrc location="$1" ! decodebin3 : svgencode ! svgattend \
  ! svggraph location=- ! dorilocalize query="$2" location=- ! fakesink
