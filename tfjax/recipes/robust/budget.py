"""How long each branch of the robust recipe may train. Validation can end it sooner."""

import dataclasses
import time

from tfjax.data.corpus import Corpus
from tfjax.recipes.robust.config import RobustSettings
from tfjax.signal.arrays import SAMPLE_RATE
from tfjax.training.optimiser import Optimiser
from tfjax.training.steering import Plan

EPOCHS = 190
LEAST_STEPS, MARKED_STEPS = (600, 8), (1400, 180)  # So many, and so many more for each class.
MOST_SECONDS = 370_000  # Of audio, over all steps.
WIDE_BAND_POWER = 0.3  # A wider band makes a step dearer, and tells the classes apart sooner.
WIDE_LIMIT_POWER = 0.6  # The limit falls faster, so that a wider band does not lengthen the longest runs.
ENCODER_SHARE = 0.3  # Its steps, as a share of the network's.
ENCODER_STEPS = (300, 1000)  # The fewest and the most.
ENCODER_TIME = 0.5  # Its share of the minutes.
LAST_SHARE, LAST_SECONDS = 0.15, 20  # The time that is kept for the thresholds and for saving: a share, up to a limit.


@dataclasses.dataclass(frozen=True)
class Budget:
    recipe: RobustSettings
    corpus: Corpus
    examples: int  # In an epoch.
    started: float  # As `time.monotonic` counts.
    validates: bool

    def of_network(self) -> Plan:
        assert self.recipe.optimiser
        return self._plan(self.recipe.optimiser, self._steps(), 1 - ENCODER_TIME * bool(self.recipe.encoder))

    def of_encoder(self) -> Plan:
        steps = min(max(round(ENCODER_SHARE * self._steps()), ENCODER_STEPS[0]), ENCODER_STEPS[1])
        return self._plan(self.recipe.encoder_head.optimiser, steps, ENCODER_TIME)

    def _steps(self) -> int:
        recipe, optimiser = self.recipe, self.recipe.optimiser
        assert optimiser and recipe.window_frames
        least, per_class = LEAST_STEPS if self.corpus.of_clips else MARKED_STEPS
        passes = EPOCHS * optimiser.steps_per_epoch(self.examples) * self.corpus.of_clips
        most = MOST_SECONDS * recipe.sample_rate / (optimiser.batch_size * recipe.window_frames * recipe.hop)
        narrow = min(max(SAMPLE_RATE / recipe.sample_rate, 1 / 3), 1)
        wanted = max(passes, least + per_class * len(self.corpus.labels))
        return max(round(min(wanted * narrow**WIDE_BAND_POWER, most * narrow**WIDE_LIMIT_POWER)), 1)

    def _plan(self, optimiser: Optimiser, steps: int, share_of_time: float) -> Plan:
        if not self.recipe.minutes:
            return Plan((self.recipe.epochs or 0) * optimiser.steps_per_epoch(self.examples) or steps)
        seconds, now = 60 * self.recipe.minutes, time.monotonic()
        seconds -= min(LAST_SHARE * seconds, LAST_SECONDS) * self.validates * (2 if self.recipe.encoder else 1)
        # A resumed run's clock starts again, and a branch still gets no more than its share.
        return Plan(None, min(now + share_of_time * seconds, self.started + seconds))
