"""Adds a small model of each recipe, in today's format, with its predictions. It replaces none.

launch/local.sh python -m tests.stored.make
"""

import json
from pathlib import Path

import soundfile

import tfjax
from tfjax.runtime.runs import FORMAT

RECIPES = [
    tfjax.RobustRecipe(width=64, epochs=300),
    tfjax.FusionRecipe(hidden=16, dropout=0, epochs=12),
    tfjax.CentristRecipe(components=4, draws=(1, 1, 1, 1)),
    tfjax.BaselineRecipe(),
    tfjax.HmmRecipe(tfjax.GaborFrames(components=8, bands=12), states=3, mixtures=2),
    tfjax.SpdRecipe(bands=20, blocks=4),
]

if __name__ == "__main__":
    folder, corpus = Path(__file__).parent / f"format-{FORMAT}", tfjax.read_corpus().with_split(0)
    if not folder.exists():
        folder.mkdir()
        (folder / "expected.json").write_text("{}")
        for label in ("bell", "buzz", "shaker", "whistle"):
            clip = next(c for c in corpus.part("test").clips if c.label == label and 8400 < len(c.samples) < 16000)
            soundfile.write(folder / f"{label}.flac", clip.samples, 16000)
    expected = json.loads((folder / "expected.json").read_text())
    for recipe in (recipe for recipe in RECIPES if recipe.name not in expected):
        classifier = tfjax.train(corpus, recipe)
        classifier.save(folder / recipe.name)
        sounds = sorted(folder.glob("*.flac"))
        expected[recipe.name] = {
            path.name: classifier.predict(*tfjax.read_audio(path)).probabilities for path in sounds
        }
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
