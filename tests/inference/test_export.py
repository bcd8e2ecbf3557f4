import dataclasses
import json

import jax
import jax.numpy as jnp
import numpy as np
import onnx
import onnxruntime
import pytest
from jax import lax

import tfjax
from tests.helpers import ROOT, noise
from tests.reference import whisper
from tfjax.cli.main import main
from tfjax.encoders.hub import find_encoder, read_weights
from tfjax.inference.exporting import rules
from tfjax.inference.exporting.checking import probes
from tfjax.inference.exporting.conversion import to_onnx

STORED = ROOT / "tests/stored/format-2"


def with_an_encoder(classifier, folder):
    """The classifier with a second branch of random weights, which has half of the say."""
    whisper.write_random(folder)
    encoder = dataclasses.replace(find_encoder(str(folder)), layers=1)
    recipe = dataclasses.replace(classifier.recipe, encoder=encoder, encoder_head=tfjax.EncoderHead(width=8))
    network, inputs = recipe.encoder_head.network(len(classifier.labels)), noise(1, 1, 1, encoder.width)
    shapes = jax.eval_shape(network.init, jax.random.key(0), inputs, np.ones((1, 1), bool))
    head, (frozen, tuned) = jax.tree.map(lambda x: noise(*x.shape) / 4, shapes), read_weights(encoder)
    weights = classifier.weights | {"encoder": frozen | tuned, "head": head, "shares": np.full(2, 0.5, np.float32)}
    return tfjax.Classifier(recipe, classifier.labels, weights)


def test_the_file_holds_the_whole_model_and_its_settings(tmp_path):
    out, classifier = tmp_path / "model.onnx", with_an_encoder(tfjax.load(STORED / "robust"), tmp_path / "encoder")
    classifier.save(tmp_path / "model")
    assert main(["export", str(tmp_path / "model"), f"--out={out}"]) == 0
    onnx.checker.check_model(out)
    session = onnxruntime.InferenceSession(out)
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["labels"]) == list(classifier.labels) and metadata["sample_rate"] == "16000"
    assert json.loads(metadata["decoding"])["level"] == classifier.recipe.decoding.level
    assert [(x.name, x.shape) for x in session.get_inputs()] == [("audio", ["batch", "samples"])]
    assert tuple(x.name for x in session.get_outputs()) == tfjax.Outputs._fields

    # The shapes are those of export's own check, so that this compiles nothing more.
    clips = [tfjax.read_audio(STORED / f"{name}.flac")[0] for name in ("bell", "buzz", "shaker", "whistle")]
    clips.append(np.concatenate(clips * 2))
    size = max(map(len, probes(16000)))
    batch = np.stack([np.pad(clip, (999 * k, size - len(clip) - 999 * k)) for k, clip in enumerate(clips)]) + 0.25
    with jax.default_matmul_precision("highest"):
        expected = classifier.apply(classifier.weights, batch, np.full(5, size))
    for actual, wanted in zip(session.run(None, {"audio": batch}), expected, strict=True):
        assert actual.shape == wanted.shape
        np.testing.assert_allclose(actual, wanted, atol=1e-3)
    assert session.run(["probabilities"], {"audio": batch[:1, :1]})[0].sum() == pytest.approx(1)


@dataclasses.dataclass(frozen=True)
class Step(tfjax.Recipe):
    """A recipe that is one of the functions below."""

    name = "step"

    step: str
    sample_rate: int = 4000

    def fit(self, *_):
        raise NotImplementedError

    def apply(self, _weights, audio, _lengths, _classes):
        return tfjax.Outputs(lax.map(lambda x: STEPS[self.step](x).ravel().astype(jnp.float32), audio))


def grid(x):
    return jnp.pad(x, (0, 24))[:24].reshape(2, 3, 4)


def places(x):
    return (x[0] * 0 + jnp.array([-9, -1, 0, 2, 2, 7])).astype(int)


STEPS = {
    "gather": lambda x: jnp.stack([grid(x).at[:, places(x)].get(mode=m, fill_value=5) for m in ("clip", "fill")]),
    "batched gather": lambda x: jnp.take_along_axis(grid(x), grid(x).argmax(1, keepdims=True), 1),
    "scatter": lambda x: grid(x).at[:, places(x), 1:3].add(1.0).at[places(x)[1:3], 0].set(2.0, mode="clip"),
    "running": lambda x: lax.cummax(grid(x), 1) + lax.cummin(grid(x), 2, reverse=True) + grid(x).cumsum(0),
    "integers": lambda x: jnp.stack([places(x) // 4, places(x) % 4, lax.dynamic_slice(places(x), places(x)[5:], [6])]),
    "products": lambda x: jnp.einsum("abc,adc->dab", grid(x), grid(x)[:, ::-2]),
    "convolution": lambda x: lax.conv_general_dilated(
        grid(x), grid(x).T[:2], (2,), [(1, 2)], dimension_numbers=("CWN", "WOI", "NWC")
    ),
    "moving sum": lambda x: lax.reduce_window(grid(x), 0.0, lax.add, (1, 2, 3), (1, 1, 2), "SAME"),
    "scan": lambda x: lax.scan(lambda total, row: (total + row * x[1], total), grid(x)[0], grid(x))[1],
    "parts": lambda x: jnp.split(grid(x), [1], 2)[1] + jnp.unstack(grid(x), axis=2)[3][..., None],
    "logarithms": lambda x: jnp.log2(abs(grid(x))) + jnp.log1p(jnp.exp2(grid(x))),
    "sizes": lambda x: x[-1] * 0 + jnp.ones(-(-x.size // 7)).sum() * 7 - x.size - jnp.ones(-x.size % 7).sum(),
    "sort": lambda x: grid(x).sort(),
    "complex": lambda x: abs(jnp.fft.rfft(grid(x))),
    "length": lambda x: x[: len(x) // 2].sum(),
}
REFUSED = {"sort": "no ONNX form of JAX's sort", "complex": "abs of complex", "length": "depend on the length"}


def model_of(step):
    return tfjax.Classifier(Step(step), ("a",), {})


@pytest.mark.parametrize("step", [step for step in STEPS if step not in REFUSED])
def test_steps_are_translated_exactly(step):
    classifier, audio = model_of(step), noise(2, 100)
    [actual] = onnxruntime.InferenceSession(to_onnx(classifier).SerializeToString()).run(None, {"audio": audio})
    expected = jax.jit(jax.vmap(STEPS[step]))(audio - audio.mean(1, keepdims=True))
    np.testing.assert_allclose(actual, expected.reshape(2, -1), atol=1e-5)


@pytest.mark.parametrize("step", REFUSED)
def test_what_cannot_be_exported_is_refused_with_the_reason(step, tmp_path):
    with pytest.raises(tfjax.InputError, match=f"this step model cannot be exported, since .*{REFUSED[step]}"):
        tfjax.export(model_of(step), tmp_path / "model.onnx")
    assert not any(tmp_path.iterdir())


def test_a_file_is_replaced_only_when_asked_and_by_a_right_one(tmp_path, monkeypatch):
    (out := tmp_path / "model.onnx").write_text("earlier")
    with pytest.raises(tfjax.InputError, match="already exists"):
        tfjax.export(model_of("running"), out)
    monkeypatch.setitem(rules.RULES, "cummax", rules.RULES["cummin"])
    with pytest.raises(tfjax.InputError, match="probabilities differ from the model's"):
        tfjax.export(model_of("running"), out, overwrite=True)
    assert out.read_text() == "earlier"
