#!/usr/bin/env bash
# Usage: sbatch deploy/load.sbatch -f load.txt -v jobvars.txt nightly
# The arguments are tbuild's. Convoy starts its workers on all nodes of the allocation.
#SBATCH --job-name=convoy
#SBATCH --nodes=3
#SBATCH --cpus-per-task=2
#SBATCH --output=convoy-%j.out
# The job outlives a node, and resumes if it is requeued.
#SBATCH --no-kill
#SBATCH --requeue
#SBATCH --open-mode=append
# A minute before the time limit, Convoy stops, and keeps what it has committed.
#SBATCH --signal=B:TERM@60
set -euo pipefail

# A requeued job may start on another node. This keeps the logs of all its tries together.
export CONVOY_HOME=${CONVOY_HOME:-$SLURM_SUBMIT_DIR/convoy-state}
# The interval is only a default, and tbuild refuses an option that is given twice.
interval=(-z 60)
for word; do
  case $word in -z* | --checkpoint-interval*) interval=() ;; esac
done
exec tbuild "${interval[@]}" "$@"
