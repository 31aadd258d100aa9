#!/bin/sh
# Retrains moments.safetensors and pictures.safetensors into WORK. moments.md says what DATA holds.
# A second run keeps the shows and the weights that are finished.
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
python3 "$here/moments_vlogs.py" "$svgraph" "$data/vlogs" "$work/vlogs"

train() {
  kind=$1 output=$work/$2
  shift 2
  [ -e "$output.safetensors" ] ||
    "$svgraph" train "$kind" -o "$output.safetensors" --checkpoint "$output.checkpoint" "$@"
}

# The head learns how far to trust a projection from pictures that the projection has not seen.
train pictures partial --validation "$work/validation" "$work/stills"
train pictures pictures --validation "$work/validation" "$work/stills" "$work/slides/captions.jsonl"

# Real narration counts twice. Such a mixture needs large batches and more decay than the preset has.
set -- --projection "$work/partial.safetensors" --set batch_size=64,weight_decay=0.2 \
  --validation "$data/split/validation" "$work/cooking" \
  "$work"/cooking/*.jsonl "$work/condensed" "$work"/scripted/*.jsonl "$work"/tutorials/*.jsonl \
  "$work/chapters" "$work"/captions/*.jsonl "$work/slides" "$work/vlogs"
train moments first --set epochs=7,rate=2.5e-3 --validation "$work/held-out" "$@"
# The epoch that is best on real narration settles at a low rate, now with the held-out videos too.
train moments moments --from "$work/first.safetensors" --set epochs=2,rate=1e-3 \
  --validation "$work/unseen-tutorials" "$@" "$work/held-out" "$work/held-out"
