#!/usr/bin/env bash
# Indexes a library on a Slurm cluster, one shard a task:
#
#   sbatch --array=0-63 examples/slurm/index.sbatch 64 /shared/indexes /shared/videos
#
# The arguments are the number of shards, the folder for the .svx files, and then anything that
# `svgraph index` takes. A task can be killed, requeued or submitted again at any time. Fetch the
# models first, into a folder that the nodes can read ($SVGRAPH_MODELS).
#SBATCH --job-name=svgraph-index
#SBATCH --cpus-per-task=2
#SBATCH --mem=1G
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

shards=$1 indexes=$2
shift 2
exec "${SVGRAPH:-svgraph}" index --shard "$SLURM_ARRAY_TASK_ID/$shards" \
  --threads "$SLURM_CPUS_PER_TASK" -o "$indexes" "$@"
