"""Times each job beside its fastest peer, and checks its output. Run nothing else meanwhile.

    TFJAX_EXTRAS=bench launch/local.sh python -m experiments.benchmark --jobs=transforms,train

--jobs takes groups, and the names of single functions such as cqt or mfcc.
"""

import importlib.metadata
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

import jax
from absl import flags
from absl.flags import FlagValues

from tfjax.cli import flags as shared
from tfjax.cli.outputs import output_folder
from tfjax.cli.program import run_program
from tfjax.errors import InputError, require_choice
from tfjax.files import write_json
from tfjax.progress import log
from tfjax.reports.evaluations import RESULTS, environment
from tfjax.reports.tables import print_table
from tfjax.runtime.devices import Devices

GROUPS = ("transforms", "features", "images", "scaling", "train", "infer", "hmm", "read", "commands")
PEERS = ("torch", "librosa", "hmmlearn")


def define(values: FlagValues) -> None:
    flags.DEFINE_list("jobs", list(GROUPS), "What to time.", flag_values=values)
    text = "A checkout of another version of tfjax, to time predict and detect against."
    flags.DEFINE_string("against", None, text, flag_values=values)
    shared.define_output(values, "The folder for results.json. Default: a new one under runs/.")


def main(values: FlagValues) -> None:
    out = output_folder(values) if values.out else shared.new_folder("benchmark")
    if missing := [name for name in PEERS if not importlib.util.find_spec(name)]:
        raise InputError(f"{missing[0]} is not installed; run this as TFJAX_EXTRAS=bench launch/local.sh ...")
    against = Path(values.against).absolute() if values.against else None
    if against and not (against / "tfjax/__main__.py").is_file():
        raise InputError(f"--against={values.against} is no checkout of tfjax")
    from experiments.benchmark import commands, features, hmm, networks

    jax.config.update("jax_enable_compilation_cache", False)  # So that a compile time is one.
    jobs = {
        "transforms": features.audio_jobs(features.TRANSFORMS),
        "features": features.audio_jobs(features.FEATURES),
        "images": features.image_jobs(),
        "scaling": features.scaling_jobs(),
        "train": networks.training_jobs(),
        "infer": networks.inference_jobs(),
        "hmm": hmm.hmm_jobs(),
        "read": commands.reading_jobs(),
        "commands": commands.command_jobs(against),
    } | {name: features.audio_jobs({name: job}) for name, job in (features.TRANSFORMS | features.FEATURES).items()}
    for name in values.jobs:
        require_choice("jobs", name, jobs)

    context: dict[str, Any] = environment(Devices(1)) | {"cores": os.cpu_count()}
    context["versions"] |= {name: importlib.metadata.version(name) for name in (*PEERS, "scipy")}
    results = {}
    for group in values.jobs:
        for name, result in jobs[group]:
            log.info("%s: %.4g s", name, result["seconds"])
            results[name] = result
            speedups = {key: row["speedup"] for key, row in results.items() if "speedup" in row}
            write_json(out / RESULTS, {"speedup": speedups, "jobs": results, **context})

    rows = []
    for name, row in results.items():
        amount = row.get("audio_seconds") or row.get("examples")
        rate = (
            [round(1000 * row["seconds"] / amount, 4), "second" if "audio_seconds" in row else "example"]
            if amount
            else ["", ""]
        )
        figures = (round(row[key], 2) if key in row else "" for key in ("speedup", "compile_seconds", "peak_mib"))
        rows.append([name, round(row["seconds"], 5), *rate, row.get("peer", ""), *figures])
    print_table(["job", "seconds", "ms", "for each", "fastest peer", "speedup", "compile s", "peak MiB"], rows)
    log.info("Wrote %s", out / RESULTS)


if __name__ == "__main__":
    sys.exit(run_program(__doc__, define, main))
