"""The launchers, against stand-ins for srun, gcloud and launch/local.sh."""

import os
import subprocess

import pytest

from tests.helpers import ROOT

COMMAND = ["tfjax", "train", "my sounds; $(touch run)", "--out=it's"]


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/usr/bin/env bash\n{body}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(("name", "before", "extra"), [("slurm", [], "cuda"), ("tpu", ["slice", "zone-a"], "tpu")])
def test_every_host_gets_the_command_as_typed(tmp_path, name, before, extra):
    script(tmp_path / "tfjax/launch/local.sh", '[ "$1" = true ] || printf "%s\\n" "$TFJAX_EXTRAS" "$@"')
    script(tmp_path / "bin/srun", '[ "$1" = --kill-on-bad-exit=1 ] && exec "${@:2}"')
    expected = "compute tpus tpu-vm ssh slice --zone=zone-a --worker=all"
    script(tmp_path / "bin/gcloud", f'[ "${{*:1:7}}" = "{expected}" ] && cd .. && bash -c "${{8#--command=}}"')
    env = {**os.environ, "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    output = subprocess.check_output(
        [ROOT / f"launch/{name}.sh", *before, *COMMAND], cwd=tmp_path / "tfjax", env=env, text=True
    )
    assert output.splitlines() == [extra, *COMMAND, "--multihost", "--resume"]
