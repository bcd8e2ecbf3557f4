"""Compares our Whisper encoder with that of `transformers`, on published weights and 30 s of sound.

It downloads the model, and needs torch and transformers:

    python -m tests.encoders.published openai/whisper-tiny
"""

import dataclasses
import sys

import jax
import numpy as np

import tfjax
from tests.helpers import relative_error
from tfjax.encoders.hub import find_encoder, read_weights
from tfjax.models.whisper import WhisperEncoder

if __name__ == "__main__":
    import torch
    from transformers import WhisperFeatureExtractor, WhisperModel

    model = WhisperModel.from_pretrained(sys.argv[1])
    encoder = dataclasses.replace(find_encoder(sys.argv[1]), layers=model.config.encoder_layers)
    frozen, tuned = read_weights(encoder)
    sound = np.concatenate([clip.samples for clip in tfjax.read_corpus().clips[::5]])
    audio = np.pad(np.resize(sound, 480_000 - 800), 400)  # It reflects the ends, where we pad with zeros.
    theirs = WhisperFeatureExtractor(encoder.bands)(audio, sampling_rate=16000, return_tensors="pt").input_features
    with torch.no_grad():
        expected = model.encoder(theirs).last_hidden_state.numpy()

    mask = np.ones((1, 1500), bool)
    mel = tfjax.Whisper(encoder.source, bands=encoder.bands, top_of_band=1).log_mel(audio[None], mask, 16000)
    network = WhisperEncoder(encoder.width, encoder.heads, encoder.hidden, encoder.layers)
    ours, _ = jax.jit(network.apply)({"params": frozen | tuned}, mel, mask)
    for name, pair in {"input": (mel, theirs.numpy().swapaxes(1, 2)), "output": (ours, expected)}.items():
        print(f"{name}: relative error {relative_error(*pair):.1e}, greatest {abs(pair[0] - pair[1]).max():.1e}")
        assert relative_error(*pair) < 1e-3
