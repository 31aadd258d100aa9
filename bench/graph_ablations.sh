#!/usr/bin/env bash
# usage: bench/graph_ablations.sh SPLIT TREEBANK.conllu MARKED.txt OUT
# Trains the graph head four ways with three seeds each, on a shortened recipe, and scores each on
# SPLIT/test. Heads that OUT has already are only scored.
set -euo pipefail
split=$1 treebank=$2 marked=$3 out=$4
svgraph=${SVGRAPH:-$(dirname "$0")/../build/cli/svgraph}

declare -A settings=(
  [auxiliary]=tagger=nodes
  [self-supervised]=tagger=detached
  [untrained]=tagger=detached,self-weight=0
  [raw-vectors]=tagger=words,self-weight=0
)

mkdir -p "$out"
for seed in 1 2 3; do
  for name in auxiliary self-supervised untrained raw-vectors; do
    head=$out/$name-$seed.safetensors
    [ -e "$head" ] || "$svgraph" train graph --threads 1 --epochs 4 --seed $seed --set "${settings[$name]}" \
      --treebank "$treebank" --marked "$marked" -o "$head" "$split/train" >/dev/null
    echo "$name $seed $("$svgraph" eval graph --threads 1 --model "$head" "$split/test")"
  done
done
