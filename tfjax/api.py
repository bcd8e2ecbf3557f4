"""The part of the public interface that `import tfjax` loads only on first use."""

from tfjax.audio.reading import read_audio
from tfjax.data.corpus import Corpus
from tfjax.data.sources import read_corpus, read_noises
from tfjax.evaluation.evaluator import evaluate
from tfjax.evaluation.folds import fold_splits
from tfjax.evaluation.scenes import make_scenes, score_events
from tfjax.inference.classifier import Classifier, load
from tfjax.inference.events import Event, detect, detect_file
from tfjax.jobs import train
from tfjax.recipes.baselines import BaselineRecipe
from tfjax.recipes.centrist import CentristRecipe
from tfjax.recipes.fusion import FusionRecipe
from tfjax.recipes.robust import RobustRecipe
from tfjax.runtime.devices import Devices
from tfjax.runtime.runs import Run

__all__ = [
    "BaselineRecipe",
    "CentristRecipe",
    "Classifier",
    "Corpus",
    "Devices",
    "Event",
    "FusionRecipe",
    "RobustRecipe",
    "Run",
    "detect",
    "detect_file",
    "evaluate",
    "fold_splits",
    "load",
    "make_scenes",
    "read_audio",
    "read_corpus",
    "read_noises",
    "score_events",
    "train",
]
