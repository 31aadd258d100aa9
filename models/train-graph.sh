#!/usr/bin/env bash
# usage: models/train-graph.sh SPLIT TREEBANK.conllu VLOGS [OPTION...]
# Retrains graph.safetensors; graph.md says what the three are. Options go to `svgraph train graph`.
set -euo pipefail
split=$1 treebank=$2 vlogs=$3
shift 3
here=$(dirname "$0")
svgraph=${SVGRAPH:-$here/../build/cli/svgraph}

# The videos that vlog-steps.jsonl labels are for testing, and so are other clips of them.
videos=()
for video in "$vlogs"/*.mp4; do
  name=$(basename "$video")
  grep -qF "\"vid\": \"${name:0:11}" "$here/vlog-steps.jsonl" || videos+=("$video")
done

"$svgraph" train graph -o "$here/graph.safetensors" --treebank "$treebank" \
  --marked <("$here/compose.py" "$split/train-retimed/moments.jsonl") "$@" \
  "$split/train" "$split/train-retimed" "${videos[@]}"
