#!/usr/bin/env bash
# Trains or detects on every GPU of several nodes. Shortly before its time limit the job requeues itself, at most
# TFJAX_REQUEUES times (20), and then goes on from its checkpoint. From the checkout:
#   sbatch --nodes=2 launch/slurm.sh tfjax train sounds/ --out=model
#   sbatch --nodes=2 launch/slurm.sh tfjax detect model season/ --out=events.csv
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120
set -euo pipefail

# On requeuing, as at the time limit, Slurm sends the tasks SIGTERM, and they save a checkpoint.
requeue() {
  if [ "${SLURM_RESTART_COUNT:-0}" -lt "${TFJAX_REQUEUES:-20}" ]; then
    scontrol requeue "$SLURM_JOB_ID" && return
  fi
  echo "The job is not requeued; submit it again to go on from its checkpoint" >&2
}
trap requeue USR1

export TFJAX_EXTRAS=cuda
launch/local.sh true # Installs once, before the tasks could race to.

trap : TERM # The job ends with this script, so it must outlive the tasks.
# Under Slurm, JAX gives each task one GPU, so there must be as many tasks on a node as GPUs.
srun --kill-on-bad-exit=1 launch/local.sh "$@" --multihost --resume &
# A trap runs during `wait`, but not during a command in the foreground. It also ends that `wait`.
while kill -0 $! 2>/dev/null; do
  wait $! || true
done
wait $!
