#!/usr/bin/env bash
# Runs a command in the project's virtual environment, which it makes on first use and whenever
# pyproject.toml changes. PYTHON names its interpreter, by default the first on PATH that is new enough.
# TFJAX_EXTRAS adds extras, as in "bench,cuda". TFJAX_VENV names another folder than .venv.
set -euo pipefail

if [ $# -eq 0 ]; then
  echo "usage: launch/local.sh COMMAND [ARGUMENT...]" >&2
  exit 2
fi

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${TFJAX_VENV:-$root/.venv}
extras=test${TFJAX_EXTRAS:+,$TFJAX_EXTRAS}
stamp=$venv/installed-$extras.toml

new_enough() {
  "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

# Whether the environment's interpreter is new enough, and is the version that PYTHON names.
suits() {
  new_enough "$venv/bin/python" &&
    { [ -z "${PYTHON:-}" ] || [ "$("$PYTHON" --version)" = "$("$venv/bin/python" --version)" ]; }
}

find_python() {
  local candidates=(python3 python3.{11..15} python) candidate
  [ -z "${PYTHON:-}" ] || candidates=("$PYTHON")
  for candidate in "${candidates[@]}"; do
    if new_enough "$candidate"; then
      echo "$candidate"
      return
    fi
  done
  echo "error: tfjax needs Python 3.11 or later, and found none in: ${candidates[*]}. Set PYTHON to one." >&2
  return 1
}

if ! cmp -s "$root/pyproject.toml" "$stamp" || ! suits; then
  if [ ! -x "$venv/bin/pip" ] || ! suits; then
    python=$(find_python)
    # Without --clear, the links to an interpreter that does not suit, or is gone, would stay.
    if [ -f "$venv/pyvenv.cfg" ] && ! suits; then
      "$python" -m venv --clear "$venv"
    else
      "$python" -m venv "$venv"
    fi
  fi
  echo "Installing tfjax[$extras] into $venv" >&2
  "$venv/bin/python" -m pip install --quiet --editable "${root}[$extras]" >&2
  cp "$root/pyproject.toml" "$stamp"
fi

export VIRTUAL_ENV=$venv PATH=$venv/bin:$PATH
exec "$@"
