import dataclasses
import http.server
import shutil
import threading

import jax
import librosa
import numpy as np
import pytest
import soxr

import tfjax
from tests.helpers import easy_corpus, noise, relative_error, start_python, tone
from tests.reference import whisper as reference
from tfjax.encoders.hub import find_encoder, read_weights
from tfjax.models.whisper import WhisperEncoder
from tfjax.recipes.robust.survey import settle

MILD = tfjax.Augmentation(lowest_snr=10, background_share=0.1, variety=0, equaliser_db=0, hidden_share=0)
WHOLE = np.ones((1, 25), bool)


def test_the_network_is_whispers_and_ignores_what_is_masked(tmp_path):
    tensors, mel = reference.write_random(tmp_path), noise(1, 40, 80)
    frozen, tuned = read_weights(dataclasses.replace(find_encoder(str(tmp_path)), layers=2, tuned_layers=1))
    mask = (np.arange(20) >= 3) & (np.arange(20) < 15)
    output, _ = jax.jit(WhisperEncoder(16, 2, 64, 2).apply)({"params": frozen | tuned}, mel, mask[None])
    assert relative_error(output[0, 3:15], reference.encode(tensors, mel[0, 6:30], 2, 2)) < 1e-5
    assert list(tuned) == ["layer1"]


def test_the_input_is_whispers_at_any_rate():
    sound = 0.05 * (noise(8000) + tone(1000, 8000))
    power = librosa.feature.melspectrogram(y=sound, sr=16000, n_fft=400, hop_length=160, n_mels=80).T[:-1]
    expected, encoder = (np.log10(power) + 4) / 4, tfjax.Whisper("any", top_of_band=1)
    np.testing.assert_allclose(encoder.log_mel(sound[None], WHOLE, 16000)[0], expected, atol=1e-4)
    wide = encoder.log_mel(soxr.resample(sound, 16000, 48000)[None], WHOLE, 48000)[0]
    np.testing.assert_allclose(wide[2:-2, :76], expected[2:-2, :76], atol=0.01)


def test_ultrasound_is_transposed_into_its_band():
    calls = [np.pad(tone(30000, 9600, 96000), 9600) + 1e-3 * noise(28800, seed=n) for n in range(3)]
    recipe = tfjax.RobustRecipe(encoder=tfjax.Whisper("any"))
    encoder = settle(recipe, tfjax.Corpus.from_arrays(calls, ["bat"] * 3, 96000), ()).encoder
    band = encoder.log_mel(tone(30000, 48000, 96000)[None], WHOLE, 96000)[0, 25].argmax()
    assert tfjax.mel_frequencies(bands=80)[band] == pytest.approx(30000 * 8000 / encoder.top_hz, rel=0.03)


def test_a_model_with_an_encoder_learns_detects_and_needs_only_its_folder(tmp_path):
    reference.write_random(tmp_path / "encoder")
    head, corpus = tfjax.EncoderHead(width=32, optimiser=tfjax.Optimiser(21, 2e-2, 0.1)), easy_corpus(0, 7)
    recipe = tfjax.RobustRecipe(
        width=8,
        dilations=(1,),
        epochs=60,
        window_frames=48,
        augmentation=MILD,
        encoder=str(tmp_path / "encoder"),
        encoder_head=head,
    )
    tfjax.train(corpus, recipe).save(tmp_path / "model")
    shutil.rmtree(tmp_path / "encoder")
    model = tfjax.load(tmp_path / "model")

    alone, clips = model.weights | {"shares": np.ones(2, np.float32)}, easy_corpus(7, 9).clips
    audio, lengths = np.zeros((len(clips) + 1, 40000), np.float32), [len(c.samples) for c in (*clips, clips[0])]
    for row, clip in zip(audio, (*clips, clips[0]), strict=True):
        row[: len(clip.samples)] = clip.samples
    audio[-1] *= 0.01
    audio[-1, lengths[0] :] = 1  # Neither the gain nor the padding matters.
    outputs = model.apply(alone, audio, np.array(lengths))
    for scores in (outputs.probabilities, outputs.frames.max(1)):
        assert [model.labels[k] for k in scores[:-1].argmax(1)] == [clip.label for clip in clips]
        np.testing.assert_allclose(scores[-1], scores[0], atol=1e-4)
    short = dataclasses.replace(model, weights=alone).probabilities([clips[0].samples])
    np.testing.assert_allclose(short[0], outputs.probabilities[0], atol=1e-4)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("config.json", '{"model_type": "bert"}', "encoder='bert' is unknown; choose from whisper"),
        ("config.json", '{"model_type": "whisper"}', "config.json has no 'num_mel_bins'"),
        ("model.safetensors", "version https://git-lfs", "header"),
        ("model.safetensors", None, "model.safetensors"),
    ],
)
def test_a_bad_folder_is_refused_before_the_data_is_read(tmp_path, file, content, cause):
    reference.write_random(tmp_path)
    (tmp_path / file).write_text(content) if content else (tmp_path / file).unlink()
    unreadable = tfjax.Corpus([tfjax.Recording("missing.wav", [(0, 1, "a")])])
    with pytest.raises(tfjax.InputError, match=f"the encoder .*{cause}"):
        tfjax.train(unreadable, tfjax.RobustRecipe(encoder=str(tmp_path)))


def test_a_failed_download_is_named(tmp_path):
    class Missing(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404)

        do_GET = do_HEAD

    with http.server.HTTPServer(("127.0.0.1", 0), Missing) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path), "NO_PROXY": "127.0.0.1"}
        process = start_python("-c", "from tfjax.encoders.hub import find_encoder as f; f('some/model')", env=env)
        message = process.communicate(timeout=120)[1].splitlines()
        hub.shutdown()
    assert "InputError: the encoder some/model: it is no folder, and its config.json could not be" in message[-1]
