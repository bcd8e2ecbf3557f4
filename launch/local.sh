#!/usr/bin/env bash
# Runs a command in the project's virtual environment, which it makes on first use and whenever
# pyproject.toml changes. PYTHON names the interpreter; TFJAX_EXTRAS adds extras, as in "bench,cuda".
set -euo pipefail

if [ $# -eq 0 ]; then
  echo "usage: launch/local.sh COMMAND [ARGUMENT...]" >&2
  exit 2
fi

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
extras=test${TFJAX_EXTRAS:+,$TFJAX_EXTRAS}
stamp=$venv/installed-$extras.toml

if ! cmp -s "$root/pyproject.toml" "$stamp"; then
  echo "Installing tfjax[$extras] into $venv" >&2
  [ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
  "$venv/bin/python" -m pip install --quiet --editable "${root}[$extras]" >&2
  cp "$root/pyproject.toml" "$stamp"
fi

export VIRTUAL_ENV=$venv PATH=$venv/bin:$PATH
exec "$@"
