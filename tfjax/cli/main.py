"""Recognises sound events in heavy noise.

    tfjax train sounds/ --out=model          learn from a folder with a subfolder for each class
    tfjax predict model new/                 label clips
    tfjax detect model recording.wav         find events in a long recording
    tfjax review events.csv --out=page       hear those events, and accept, reject or relabel them
    tfjax evaluate model held-out/           accuracy, clean and in noise
    tfjax crossvalidate clips.csv            train and test on each fold of a manifest
    tfjax scenes model held-out/             score detection, to choose its threshold
    tfjax export model --out=model.onnx      run it anywhere, with ONNX Runtime
    tfjax features new/ --out=arrays         save time-frequency images as arrays
    tfjax plot bark.wav --out=bark.png       draw them

`tfjax COMMAND --help` tells more.
"""

import importlib
import sys
from collections.abc import Sequence

from tfjax.cli.program import run_program

COMMANDS = ("train", "predict", "detect", "review", "evaluate", "crossvalidate", "scenes", "export", "features", "plot")


def main(arguments: Sequence[str] | None = None) -> int:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in ("-h", "--help"):
        print(__doc__, end="")
        return 0
    if name not in COMMANDS:
        print(f"error: {name!r} is no command; choose from {', '.join(COMMANDS)}", file=sys.stderr)
        return 1
    command = importlib.import_module(f"tfjax.cli.commands.{name}")  # Only this one, since start-up is the cost.
    return run_program(command.__doc__, command.define, command.main, rest)
