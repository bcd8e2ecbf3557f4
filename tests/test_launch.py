"""The launchers, against stand-ins for Slurm, gcloud, Python and launch/local.sh."""

import os
import re
import shutil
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


def test_tpu_hosts_get_the_interpreter(tmp_path):
    script(tmp_path / "tfjax/launch/local.sh", 'echo "$PYTHON"')
    script(tmp_path / "bin/gcloud", 'env -u PYTHON bash -c "${8#--command=}"')
    result = launch(ROOT / "launch/tpu.sh", "slice", "zone-a", *COMMAND, cwd=tmp_path, PYTHON="/my python/bin/python")
    assert result.stdout == "/my python/bin/python\n"


def launch(*command, cwd, **env):
    env = {**os.environ, "PATH": f"{cwd}/bin:{os.environ['PATH']}", "PYTHON": "", "TFJAX_VENV": "", **env}
    return subprocess.run(command, cwd=cwd, env=env, text=True, capture_output=True, timeout=30)


@pytest.mark.parametrize(
    ("event", "restarts", "log", "status"),
    [
        ("time limit", "0", ["requeue 7", "saved"], 143),
        ("time limit", "20", ["finished"], 0),
        ("cancelled", "0", ["saved"], 143),
        ("failure", "0", [], 3),
    ],
)
def test_slurm_requeues_only_at_the_time_limit_and_waits_for_the_checkpoint(tmp_path, event, restarts, log, status):
    """As in Slurm, a job that is requeued or cancelled gets SIGTERM in its script and in its tasks."""
    header = (ROOT / "launch/slurm.sh").read_text()
    assert "#SBATCH --open-mode=append\n" in header and "#SBATCH --requeue\n" in header
    [warning] = re.findall(r"#SBATCH --signal=B:(\w+)@", header)
    action = {"time limit": f"kill -{warning} $PPID", "cancelled": "kill $PPID $$", "failure": "exit 3"}[event]
    task = f"""
        trap 'sleep 0.1; echo saved >>log; exit 143' TERM
        echo $PPID $$ >pids
        {action}
        for _ in {{1..10}}; do sleep 0.1; done
        echo finished >>log"""
    script(tmp_path / "launch/local.sh", "")
    script(tmp_path / "bin/srun", f"exec >/dev/null 2>&1\n{task}")
    script(tmp_path / "bin/scontrol", 'echo "$*" >>log; kill $(cat pids)')
    (tmp_path / "log").touch()
    result = launch(ROOT / "launch/slurm.sh", *COMMAND, cwd=tmp_path, SLURM_JOB_ID="7", SLURM_RESTART_COUNT=restarts)
    assert ((tmp_path / "log").read_text().splitlines(), result.returncode) == (log, status)


def python(path, minor):
    """A stand-in that, like the real one, leaves an environment's interpreter alone unless told to clear it."""
    body = f"""
        case "$1 $2" in
          "-m venv") [ "$3" != --clear ] || rm -r "$4"
                     venv=${{*: -1}}; mkdir -p "$venv/bin"; touch "$venv/pyvenv.cfg"
                     for name in python pip; do [ -e "$venv/bin/$name" ] || cp "$0" "$venv/bin/$name"; done ;;
          "--version ") echo 3.{minor} ;;
          *) [ {minor} -ge 11 ] ;;
        esac"""
    script(path, body)


@pytest.fixture
def checkout(tmp_path):
    """A copy of the launcher, with an environment that was made with Python 3.10."""
    shutil.copytree(ROOT / "launch", tmp_path / "launch")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    python(tmp_path / "bin/python3", 10)
    subprocess.run([tmp_path / "bin/python3", "-m", "venv", tmp_path / ".venv"], check=True)
    return tmp_path


@pytest.mark.parametrize(("name", "chosen"), [("python3.11", ""), ("mine", "mine")])
def test_an_environment_with_too_old_a_python_is_made_again(checkout, name, chosen):
    python(checkout / "bin" / name, 11)
    first, second = (launch("launch/local.sh", "python", "--version", cwd=checkout, PYTHON=chosen) for _ in range(2))
    assert first.stdout == second.stdout == "3.11\n" and "Installing" in first.stderr and not second.stderr


def test_too_old_a_python_is_named_before_anything_is_made(checkout):
    shutil.rmtree(checkout / ".venv")
    result = launch("launch/local.sh", "true", cwd=checkout, PYTHON="python3")
    assert result.returncode == 1 and "Python 3.11 or later" in result.stderr and not (checkout / ".venv").exists()


def test_naming_another_python_makes_the_environment_again(checkout):
    for minor in (11, 12):
        python(checkout / f"bin/mine{minor}", minor)
        result = launch("launch/local.sh", "python", "--version", cwd=checkout, PYTHON=f"mine{minor}")
        assert result.stdout == f"3.{minor}\n"
