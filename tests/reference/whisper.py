"""Whisper's encoder in float64, straight from its published tensors, and small random models in that form."""

import json

import numpy as np
from safetensors.numpy import save_file
from scipy.special import erf, softmax

PREFIX = "model.encoder."


def write_random(folder, width=16, heads=2, layers=2, bands=80):
    """Writes a folder as the hub's are, and returns its tensors."""
    shapes = {"conv1": (width, bands, 3), "conv2": (width, width, 3), "layer_norm": (width,)}
    for k in range(layers):
        shapes |= {f"layers.{k}.self_attn.{name}_proj": (width, width) for name in ("q", "k", "v", "out")}
        shapes |= {f"layers.{k}.{name}_layer_norm": (width,) for name in ("self_attn", "final")}
        shapes |= {f"layers.{k}.fc1": (4 * width, width), f"layers.{k}.fc2": (width, 4 * width)}
    rng = np.random.default_rng(0)
    tensors = {"embed_positions.weight": 0.1 * rng.standard_normal((1500, width))}
    for name, shape in shapes.items():
        tensors[f"{name}.weight"] = rng.standard_normal(shape) / np.sqrt(np.prod(shape[1:]))
        if not name.endswith("k_proj"):
            tensors[f"{name}.bias"] = 0.1 * rng.standard_normal(shape[0])
    tensors = {PREFIX + name: array.astype(np.float32) for name, array in tensors.items()}
    folder.mkdir(parents=True, exist_ok=True)
    save_file(tensors, folder / "model.safetensors")
    config = dict(model_type="whisper", num_mel_bins=bands, d_model=width, encoder_layers=layers)
    config |= dict(encoder_attention_heads=heads, encoder_ffn_dim=4 * width)
    (folder / "config.json").write_text(json.dumps(config))
    return tensors


def encode(tensors, mel, heads, layers):
    """`mel` is `(frames, bands)`."""

    def parts(name):
        return tensors[f"{PREFIX}{name}.weight"].astype(float), tensors.get(f"{PREFIX}{name}.bias", 0)

    def linear(name, x):
        weight, bias = parts(name)
        return x @ weight.T + bias

    def norm(name, x):
        weight, bias = parts(name)
        return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * weight + bias

    def gelu(x):
        return x * (1 + erf(x / np.sqrt(2))) / 2

    x = mel
    for name, stride in (("conv1", 1), ("conv2", 2)):
        (weight, bias), padded = parts(name), np.pad(x, [(1, 1), (0, 0)])
        x = gelu(np.array([np.einsum("oik,ki", weight, padded[t : t + 3]) for t in range(0, len(x), stride)]) + bias)
    x = x + parts("embed_positions")[0][: len(x)]
    for layer in (f"layers.{k}." for k in range(layers)):
        y = norm(layer + "self_attn_layer_norm", x)
        qkv = (np.split(linear(f"{layer}self_attn.{name}_proj", y), heads, 1) for name in "qkv")
        mixed = [softmax(q @ k.T / np.sqrt(q.shape[1]), 1) @ v for q, k, v in zip(*qkv, strict=True)]
        x = x + linear(layer + "self_attn.out_proj", np.hstack(mixed))
        x = x + linear(layer + "fc2", gelu(linear(layer + "fc1", norm(layer + "final_layer_norm", x))))
    return norm("layer_norm", x)
