"""Whisper's encoder (Radford et al., 2022): its input at any sample rate, and its published weights."""

import dataclasses
from collections.abc import Callable
from typing import Any, Self

import jax.numpy as jnp
import numpy as np
from jax import Array

from tfjax.configs import Count, Positive, Share, Whole
from tfjax.encoders.base import Encoder
from tfjax.errors import InputError
from tfjax.signal.arrays import weigh
from tfjax.signal.bands import mel_filters
from tfjax.signal.stft import power_kernel
from tfjax.signal.tiling import run_kernel

# Whisper's own front end. The published weights fix these.
RATE, N_FFT, HOP = 16_000, 400, 160
RANGE, LEAST = 8, 1e-10  # Of the mel powers: the decades below their peak that it sees, and their floor.
DENSE = {"query": "self_attn.q_proj", "key": "self_attn.k_proj", "value": "self_attn.v_proj"}
DENSE |= {"out": "self_attn.out_proj", "widen": "fc1", "narrow": "fc2"}
NORMS = {"attention_norm": "self_attn_layer_norm", "mlp_norm": "final_layer_norm"}


@dataclasses.dataclass(frozen=True)
class Whisper(Encoder):
    """The encoder of a Whisper model of any size. Each token's features are the outputs of all its layers.

    Args:
        source: The name on the hub, or the folder, that training takes the weights from.
        top_hz: The top of its mel bands, which is 8 kHz in Whisper. None follows the data.
        bands: The mel bands.
        width: The channels of a layer.
        heads: The attention heads.
        hidden: The channels inside a layer's perceptron.
        layers: How many of the published layers are used, from the first. A name or a folder alone takes half.
        tuned_layers: How many of those, from the last, training tunes.
        level: The RMS that each window is given.
        top_of_band: The share of Nyquist above which bands are hidden, as in `BandPowers`.
    """

    name = "whisper"

    bands: Count = 80
    width: Count = 384
    heads: Count = 6
    hidden: Count = 1536
    layers: Count = 2
    tuned_layers: Whole = 0
    level: Positive = 0.05
    top_of_band: Share = 0.935

    @classmethod
    def from_config(cls, source: str, config: dict[str, Any]) -> Self:
        if config.get("activation_function", "gelu") != "gelu":
            raise InputError(f"its activation is {config['activation_function']!r}, and Whisper's is 'gelu'")
        keys = ("num_mel_bins", "d_model", "encoder_attention_heads", "encoder_ffn_dim")
        # The later layers keep what tells words apart, and lose much that tells other sounds apart.
        bands, width, heads, hidden = (config[key] for key in keys)
        return cls(source, None, bands, width, heads, hidden, layers=-(-config["encoder_layers"] // 2))

    def read(self, tensor: Callable[[str], np.ndarray]) -> tuple[dict[str, Any], dict[str, Any]]:
        def named(name: str) -> np.ndarray:
            return tensor(f"encoder.{name}")

        def dense(name: str) -> dict[str, np.ndarray]:
            weight = named(f"{name}.weight")  # PyTorch's axes are the reverse of Flax's.
            bias = {} if name.endswith("k_proj") else {"bias": named(f"{name}.bias")}
            return {"kernel": np.ascontiguousarray(weight.T.reshape(-1, len(weight))), **bias}

        def norm(name: str) -> dict[str, np.ndarray]:
            return {"scale": named(f"{name}.weight"), "bias": named(f"{name}.bias")}

        frozen = {"conv1": dense("conv1"), "conv2": dense("conv2"), "norm": norm("layer_norm")}
        weights: tuple[dict[str, Any], ...] = frozen | {"positions": named("embed_positions.weight")}, {}
        for k in range(self.layers):
            layer = {ours: dense(f"layers.{k}.{theirs}") for ours, theirs in DENSE.items()}
            layer |= {ours: norm(f"layers.{k}.{theirs}") for ours, theirs in NORMS.items()}
            weights[k >= self.layers - self.tuned_layers][f"layer{k}"] = layer
        if frozen["conv1"]["kernel"].shape != (3 * self.bands, self.width):
            raise InputError("its weights do not fit its config")
        return weights[0], weights[1]

    def token_hop(self, sample_rate: int) -> int:
        return 2 * round(HOP * sample_rate / RATE)

    def log_mel(self, audio: Array, mask: Array, sample_rate: int) -> Array:
        """Whisper's `(batch, frames, bands)` input. Its windows and bands are laid out at the audio's own rate.

        Args:
            audio: `(batch, tokens * token_hop)`.
            mask: `(batch, tokens)`, the tokens that count.
            sample_rate: Its rate, in Hz.
        """
        top, hop = self.top_hz or RATE / 2, self.token_hop(sample_rate) // 2
        n_fft = max(2 * round(N_FFT / 4 * sample_rate / top), 2 * hop)
        hertz = np.fft.rfftfreq(n_fft, 1 / sample_rate)
        weights = mel_filters(hertz * RATE / 2 / top, RATE, self.bands) * (N_FFT / n_fft) ** 2
        weights *= (hertz <= self.top_of_band * sample_rate / 2)[:, None]
        kernel = power_kernel(n_fft, hop, "hann").then(lambda power: weigh(power, weights))
        mel = jnp.log10(jnp.maximum(run_kernel(kernel, jnp.asarray(audio), None)[:, :-1], LEAST))
        peak = jnp.where(mask.repeat(2, 1)[..., None], mel, np.log10(LEAST)).max((1, 2), keepdims=True)
        return (jnp.maximum(mel, peak - RANGE) + 4) / 4

    def encode(self, weights: dict[str, Any], audio: Array, mask: Array, sample_rate: int) -> Array:
        from tfjax.models.whisper import WhisperEncoder  # Flax is slow to import, and only tracing needs it.

        mel = self.log_mel(self.level * audio, mask, sample_rate)
        network = WhisperEncoder(self.width, self.heads, self.hidden, self.layers)
        return network.apply({"params": weights}, mel, mask)[1]  # type: ignore[return-value]
