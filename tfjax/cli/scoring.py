"""The flags that say how a model is tested, of which some suit clips and the others annotated recordings."""

from typing import Any

from absl import flags
from absl.flags import FlagValues

from tfjax.cli import flags as shared
from tfjax.cli.commands.detect import define_threshold
from tfjax.errors import InputError
from tfjax.evaluation.event_scores import COLLAR, require_collar

CLIP_FLAGS = ("noise", "every_noise")
EVENT_FLAGS = ("collar", "threshold")


def define_scoring(values: FlagValues) -> None:
    shared.define_test_noise(values)
    text = "On annotated recordings: the most, in seconds, that a found event's start may differ from the marked one."
    flags.DEFINE_float("collar", COLLAR, text, flag_values=values)
    define_threshold(values)


def scoring_options(values: FlagValues, of_events: bool, *clip_flags: str) -> dict[str, Any]:
    """The keywords for `evaluate`. A flag of the other kind is an error. `clip_flags` are further ones for clips."""
    for name in (*CLIP_FLAGS, *clip_flags) if of_events else EVENT_FLAGS:
        if values[name].present:
            scored = "annotated recordings, which are heard as they are" if of_events else "the labels of clips"
            raise InputError(f"--{name} does not apply to scoring {scored}")
    if not of_events:
        return {"seed": values.seed, "every_noise": values.every_noise}
    require_collar(values.collar)
    return {"collar": values.collar, "threshold": values.threshold}
