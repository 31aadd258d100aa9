#!/bin/sh
# Reruns the DORi paper's scores and the ablations of its Tables 1 and 2, for those who hold its features.
set -eu

if [ $# -lt 6 ]; then
  echo "usage: $0 TRAIN TEST FEATURES BOXES WORD-VECTORS OUTPUT-FOLDER [TRAINING-OPTION...]" >&2
  exit 2
fi
train=$1 test=$2 features=$3 boxes=$4 words=$5 output=$6
shift 6
mkdir -p "$output"

with_data() {
  "${SVGRAPH:-svgraph}" "$@" --features "$features" --boxes "$boxes" --word-vectors "$words"
}

for variant in rounds=3 rounds=0 rounds=1 rounds=2 rounds=4 \
  graph=no node_types=no humans=no objects=no language_attention=no spatial_loss=0; do
  head=$output/$variant.safetensors
  if [ ! -e "$head" ]; then
    with_data train moments --preset paper "$@" --set "$variant" \
      --checkpoint "$output/$variant.checkpoint" -o "$head" "$train" >&2
  fi
  printf '%-22s ' "$variant"
  with_data eval moments --model "$head" "$test"
done
