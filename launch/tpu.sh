#!/usr/bin/env bash
# Trains on every host of a Cloud TPU slice. Each host needs the checkout, in ~/tfjax, and the data:
#   launch/tpu.sh my-slice us-central2-b tfjax train sounds/ --out=model
set -euo pipefail

if [ $# -lt 3 ]; then
  echo "usage: launch/tpu.sh NAME ZONE COMMAND [ARGUMENT...]" >&2
  exit 2
fi
remote=$(printf '%q ' launch/local.sh "${@:3}" --multihost --resume)
exec gcloud compute tpus tpu-vm ssh "$1" --zone="$2" --worker=all --command="cd tfjax && TFJAX_EXTRAS=tpu $remote"
