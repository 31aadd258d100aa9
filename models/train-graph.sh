#!/usr/bin/env bash
# usage: models/train-graph.sh SPLIT TREEBANK.conllu VLOGS WORK [OPTION...]
# Retrains graph.safetensors; graph.md says what the folders are. Options go to `svgraph train graph`.
set -euo pipefail
split=$1 treebank=$2 vlogs=$3 work=$4
shift 4
here=$(dirname "$0")
svgraph=${SVGRAPH:-$here/../build/cli/svgraph}

taught=$work/taught
if [ ! -e "$taught/steps.jsonl" ]; then
  mkdir -p "$taught"
  cp -r "$split/train-retimed/." "$taught"
  "$here/graph_teacher.py" "$split" >"$taught/steps.part"
  mv "$taught/steps.part" "$taught/steps.jsonl"
fi
"$here/compose.py" "$taught/moments.jsonl" >"$work/marked.txt"

# The videos that vlog-steps.jsonl labels are for testing, and so are other clips of them.
videos=()
for video in "$vlogs"/*; do
  name=$(basename "$video")
  grep -qF "\"vid\": \"${name:0:11}" "$here/vlog-steps.jsonl" || videos+=("$video")
done

"$svgraph" train graph -o "$here/graph.safetensors" --treebank "$treebank" \
  --marked "$work/marked.txt" "$@" "$split/train" "$taught" "${videos[@]}"
