#!/bin/sh
# Retrains moments.safetensors and pictures.safetensors into WORK. moments.md says what DATA holds.
set -eu

if [ $# -ne 2 ]; then
  echo "usage: $0 DATA WORK" >&2
  exit 2
fi
data=$1 work=$2 here=$(dirname "$0")
svgraph=${SVGRAPH:-$here/../build/cli/svgraph}

python3 "$here/moments_narration.py" "$data/split/train" "$data/split/train-retimed" "$work"
python3 "$here/moments_slides.py" "$data/msrvtt-captions" "$data/msrvtt-frames" "$work"

# Detection costs five times as much as the rest, so only two shows get boxes.
for show in "$work"/slides/media/*.mp4; do
  case $show in
    *06.mp4 | *12.mp4) tracks=speech,picture,objects ;;
    *) tracks=speech,picture ;;
  esac
  "$svgraph" index --tracks "$tracks" -o "$work/slides/index" "$show"
done
"$svgraph" index --tracks picture -o "$work/validation/index" "$work/validation/media"
"$svgraph" index --tracks speech,picture -o "$work/vlogs" "$data/vlogs"
python3 "$here/moments_vlogs.py" "$svgraph" "$work/vlogs"

# The head learns how far to trust a projection from pictures that the projection has not seen.
"$svgraph" train pictures -o "$work/partial.safetensors" --validation "$work/validation" "$work/stills"
"$svgraph" train moments -o "$work/moments.safetensors" --projection "$work/partial.safetensors" \
  --validation "$data/split/validation" --validation "$work/unseen-tutorials" --validation "$work/validation" \
  "$work/cooking" "$work/cooking/first-set.jsonl" "$work/cooking/reworded.jsonl" \
  "$work/condensed" "$work/scripted" "$work/captions" "$work/captions/brief.jsonl" \
  "$work/tutorials" "$work/slides" "$work/vlogs"
"$svgraph" train pictures -o "$work/pictures.safetensors" --validation "$work/validation" \
  "$work/stills" "$work/slides/captions.jsonl"
