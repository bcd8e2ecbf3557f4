"""The default recipe: a network over band powers, trained in noise that it synthesises as it goes."""

import dataclasses
import time
from typing import Any, Self

from jax import Array

from tfjax.data.corpus import Corpus
from tfjax.encoders.hub import find_encoder
from tfjax.errors import InputError, require_choice
from tfjax.recipes.base import Fitted, Outputs, Recipe, Weights, Windowing
from tfjax.recipes.robust.config import RobustSettings
from tfjax.recipes.robust.scoring import score
from tfjax.recipes.robust.survey import settle
from tfjax.runtime.runs import Run


@dataclasses.dataclass(frozen=True)
class RobustRecipe(RobustSettings, Recipe):
    """The default recipe: a residual network over band powers, trained in synthetic noise. It also detects.

    Args:
        front_end: The features and the sample rate.
        epochs: Exactly so many passes over the data. None sizes the run by the data, and ends it early once
            validation stops improving.
        optimiser: The batch size and the learning rate. None takes Muon, on 64 clips or 32 windows of recordings.
        augmentation: The noise and variation that it trains under.
        width: The channels of the residual layers. None takes 96 to 160, by the number of classes.
        dilations: One residual layer for each. None reaches further for annotated recordings than for clips.
        dropout: The share of the embedding that is dropped in training.
        label_smoothing: The share of each target that is spread over all classes.
        sharpness: Scales the logits, so that the probabilities are calibrated.
        stride: The frames in each step of the network.
        patch: The bins that the first layer sees at once.
        patch_maps: What it makes of them.
        frame_weight: The weight of the frames' loss, beside the label's.
        onset_weight: The weight of the onsets' loss.
        onset_frames: The width of an onset's mark.
        window_frames: The length of a training example. None follows the data.
        label_frames: The longest window that is labelled whole. A longer clip's label is a mean over such windows.
            None takes `window_frames`.
        label_shifts: A shorter clip is heard so many times, each a frame later, and its label is their mean.
        fade_share: The share of two windows' overlap in which one's frames give way to the other's.
        background: The label of a class that is background, and is never detected. None takes "background" in any case.
        exclusive: Whether only one label sounds at a time. None follows the data.
        shortest_event: In seconds. None follows each class's events.
        longest_pause: The silence that ends an event, in seconds. None follows each class's events.
        decoding: How frames become events. Training replaces it from the data, unless its `tune` is False.
        channel_dropout: The share of each residual layer's channels that is dropped. None follows `variety`.
        minutes: The time that training may take, in place of `epochs`.
        encoder: A pretrained encoder to fuse with the network: its name on the Hugging Face hub, or its folder.
        encoder_head: What is trained on top of it.
        overlap_share: The share of a window that the next one hears again, in detection.
        segmentation: Set only in a model of format 1, whose network marks no classes.
    """

    name = "robust"
    trains_in_noise = streams = True
    least_classes = 1

    @property
    def windowing(self) -> Windowing | None:
        if self.window_frames is None or self.segmentation:
            return None
        overlap = self.window_frames - self.window_step
        return Windowing(self.window_frames, self.window_step, int(overlap * (1 - self.fade_share) / 2))

    def settled(self, corpus: Corpus) -> Self:
        if self.background is not None:
            require_choice("background", self.background, corpus.labels)
        background = tuple(x for x in corpus.labels if x == self.background or x.casefold() == "background")
        if len(background) == len(corpus.labels):
            raise InputError("training needs a class that is not background")
        # The recipe of a trained model, of any format, trains again as a new one does.
        given = self.decoding if self.decoding and not (self.decoding.tune or self.segmentation) else None
        if given and len(given.rules) not in (1, len(corpus.labels)):
            raise InputError(f"decoding has rules for {len(given.rules)} labels, and the data has {len(corpus.labels)}")
        encoder = self.encoder and find_encoder(self.encoder)
        return settle(dataclasses.replace(self, segmentation=None, decoding=given, encoder=encoder), corpus, background)

    def fit(self, corpus: Corpus, noises: Corpus | None, seed: int, run: Run) -> Weights:
        return self._train(corpus, None, noises, seed, run, time.monotonic()).weights

    def _fit_beside(self, *job: Any) -> Fitted:
        # A subclass's own `fit` must not be passed over.
        return self._train(*job) if type(self).fit is RobustRecipe.fit else super()._fit_beside(*job)

    def _train(
        self, corpus: Corpus, held_out: Corpus | None, noises: Corpus | None, seed: int, run: Run, started: float
    ) -> Fitted:
        from tfjax.recipes.robust.training import train  # It brings Flax and optax, which are slow to import.

        return train(self, corpus, held_out, noises, seed, run, started)

    def _for_clips(self) -> Self:
        return dataclasses.replace(self, window_frames=None)

    def apply(self, weights: Weights, audio: Array, lengths: Array, classes: int) -> Outputs:
        return score(self, classes, weights, audio, lengths)
