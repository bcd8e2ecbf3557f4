#!/usr/bin/env bash
# Trains or detects on every host of a Cloud TPU slice. Each host needs the checkout, in ~/tfjax, and the data:
#   launch/tpu.sh my-slice us-central2-b tfjax train sounds/ --out=model
# PYTHON names the interpreter on the hosts. The log names the host that gets --out, which need not be worker 0.
set -euo pipefail

if [ $# -lt 3 ]; then
  echo "usage: launch/tpu.sh NAME ZONE COMMAND [ARGUMENT...]" >&2
  exit 2
fi
remote=$(printf '%q ' env TFJAX_EXTRAS=tpu ${PYTHON:+"PYTHON=$PYTHON"} launch/local.sh "${@:3}" --multihost --resume)
exec gcloud compute tpus tpu-vm ssh "$1" --zone="$2" --worker=all --command="cd tfjax && $remote"
