#!/bin/sh
# Writes an index, and then searches it without the video: launch-index.sh VIDEO INDEX QUERY
set -e
gst-launch-1.0 -q filesrc location="$1" ! decodebin3 : svgencode ! filesink location="$2"
gst-launch-1.0 -q filesrc location="$2" ! svgparse ! dorilocalize query="$3" location=- ! fakesink
