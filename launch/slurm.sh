#!/usr/bin/env bash
# Trains on every GPU of several nodes, and goes on from its checkpoint when the job is requeued. From the checkout:
#   sbatch --nodes=2 launch/slurm.sh tfjax train sounds/ --out=model
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --requeue
#SBATCH --signal=TERM@120
set -euo pipefail

export TFJAX_EXTRAS=cuda
launch/local.sh true # Installs once, before the tasks could race to.
# Under Slurm, JAX gives each task one GPU, so there must be as many tasks on a node as GPUs.
exec srun --kill-on-bad-exit=1 launch/local.sh "$@" --multihost --resume
