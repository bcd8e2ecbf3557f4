"""A classifier's `apply` as an ONNX model, with what its user must know as metadata."""

import json

import jax
import numpy as np
import onnx
from jax import Array, lax

from tfjax.errors import InputError
from tfjax.inference.classifier import Classifier
from tfjax.inference.exporting.graph import Graph, Untranslatable, declared
from tfjax.inference.exporting.translation import translate
from tfjax.recipes.base import Outputs
from tfjax.signal.arrays import is_open
from tfjax.text import printable
from tfjax.version import VERSION

INPUT, AXES = "audio", ("batch", "samples")
MOST_BYTES = 2_100_000_000  # An ONNX file holds under 2 GiB.


def to_onnx(classifier: Classifier) -> onnx.ModelProto:
    """The model, for any batch and any length. Its outputs are the fields of `Outputs` that the recipe gives."""

    def each_clip(audio: Array) -> Outputs:
        return lax.map(lambda clip: classifier.apply(classifier.weights, clip), audio)

    refusal = f"this {classifier.recipe.name} model cannot be exported"
    audio = jax.ShapeDtypeStruct(jax.export.symbolic_shape(", ".join(AXES)), np.float32)
    try:
        traced = jax.jit(each_clip).trace(audio)
        program = getattr(traced, "lojax", traced).jaxpr  # Newer JAX keeps some functions whole until it is asked.
    except Exception as error:  # JAX and NumPy each have their own ways to meet a size that is no number.
        cause = printable(str(error).partition("\n")[0])
        raise InputError(f"{refusal}, since its steps depend on the length of the clip: {cause}") from error
    graph = Graph(INPUT, AXES)
    try:
        results = translate(graph, program, [INPUT])
    except Untranslatable as error:
        raise InputError(f"{refusal}, since tfjax has no ONNX form of {error}") from None
    if graph.stored_bytes() > MOST_BYTES:
        raise InputError(f"{refusal}, since its {graph.stored_bytes() / 1e9:.1f} GB are more than an ONNX file holds")

    outputs = [
        declared(name, x.dtype, [AXES[0], *("frames" if is_open(size) else size for size in x.shape[1:])])
        for name, x in traced.out_info._asdict().items()
        if x is not None
    ]
    model = graph.model(declared(INPUT, np.float32, AXES), list(zip(results, outputs, strict=True)))
    model.producer_name, model.producer_version = "tfjax", VERSION
    onnx.helper.set_model_props(model, _metadata(classifier))
    return model


def _metadata(classifier: Classifier) -> dict[str, str]:
    recipe = classifier.recipe
    values: dict[str, object] = {"labels": classifier.labels, "sample_rate": classifier.sample_rate}
    if decoding := getattr(recipe, "decoding", None):
        values |= {"hop": recipe.hop, "decoding": decoding.settings()}
    return {name: json.dumps(value) for name, value in values.items()} | {"recipe": recipe.name}
