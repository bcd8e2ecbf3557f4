"""Brings a model or a run of an earlier format up to the current one, in memory.

Format 1 left many numbers to the code. They are written out here as they stood at its release, and never follow
today's defaults.
"""

from typing import Any

from tfjax.errors import InputError, require_choice
from tfjax.runtime.runs import ANY, FORMAT

Json = dict[str, Any]

TRANSFORMS_1: dict[str, Json] = {
    "sif": {"hop_seconds": 0.004, "window_seconds": 0.064, "window": "hamming"},
    "cif": {"hop_seconds": 0.005, "window_seconds": 0.025, "bands": 128, "fmin": 10.0},
    "cqt": {"hop_seconds": 0.004, "window_seconds": 0.064, "bins_per_octave": 48, "fmin": 20.0},
}
UNSAVED_1: dict[str, Json] = {
    "robust": {
        "front_end": {
            "fmin": 0.0,
            "knee_hz": 0.0,
            "steady_cap": None,
            "subframes": 8,
            "subframe_bands": 8,
            "subframe_transform": {"name": "sif", **TRANSFORMS_1["sif"]},
            "top_of_band": 0.935,
            "least_power": 3e-4,
            "level_scale": 0.25,
            "level_offset": 0.5,
            "floor_frames": 8,
            "floor_margin": 1.5,
            "excess_gain": 2.0,
        },
        "augmentation": {
            **dict.fromkeys(("anywhere_share", "foreign_share", "paste_share", "mains_share", "narrow_share"), 0.0),
            **dict.fromkeys(("paste_db", "recorded_paste_share", "recorded_clean_share", "recorded_snr_bonus"), 0.0),
            "embedded_background": 0.3,
            "snr_skew": 1.5,
            "loudest_distractor": 5.0,
            "faintest_onset": -8.0,
            "varied_snr_bonus": 12.0,
            "noise": {
                **{"falling": 0.2, "rising": 0.1, "ripples": 0.3, "cutoff": 0.15, "hum": 0.15, "resonance": 0.35},
                **{"blotches": 0.5, "crackle": 0.25, "knocks": 0.3, "abrupt_change": 0.1},
                **{"throb": 0.15, "spatter": 0.3, "voiced": 0.2, "tone": 0.25, "mimicry": 0.0},
            },
        },
        "stride": 2,
        "patch": 8,
        "patch_maps": 24,
        "frame_weight": 0.5,
        "onset_weight": 0.0,
        "onset_frames": 1.0,
        "fade_share": 1.0,
        **dict.fromkeys(("background", "exclusive", "shortest_event", "longest_pause")),
        "label_frames": 256,
        "label_shifts": 1,
        "overlap_share": 0.5,
        "channel_dropout": 0.0,
        **dict.fromkeys(("minutes", "encoder")),
        "encoder_head": {
            **{"width": 128, "dilations": [1], "dropout": 0.1, "tuning_rate": 0.05},
            "optimiser": {"batch_size": 32, "learning_rate": 4e-3, "weight_decay": 0.2, "muon": True},
        },
        "segmentation": {
            "active": 0.9,
            "longest_pause": 0.3,
            "margin": 0.12,
            "longest_sound": 10.0,
            "background_odds": 400.0,
        },
        "decoding": {
            "rules": [{"threshold": 0.9, "shortest": 0.0, "longest_pause": 0.5, "spacing": 0.0}],
            **{"exclusive": False, "level": 0.9, "chunk_seconds": 32.0, "context_seconds": 3.0, "tune": False},
            **{"onset_level": 1.0, "onset_weight": 0.0, "peak_frames": 1, "lead_seconds": 0.0},
            **{"memory_weight": 0.0, "memory_seconds": 5.0},
        },
    },
    "fusion": {
        "front_end": {
            "bins": 52,
            "frames": 40,
            "max_regions": 9,
            "threshold": 0.1,
            "noise_frames": 3,
            "skip_seconds": 0.032,
            "crop_at": "bin",
        },
        "optimiser": {"muon": False},
        "offset_jitter": 0.0,
        "power_jitter": 0.0,
    },
    "centrist": {
        "sharpness": 3.0,
        "window_seconds": 0.025,
        "hop_seconds": 0.010,
        "bands": 50,
        "fmin": 100.0,
        "patches": 5,
        "noise_seconds": 0.06,
        "noise_steps": 6,
        "quietest_boundaries": [25.0, 16.5, 7.5],
        "lead_in_boundaries": [25.0, 15.0, 5.0],
    },
    "baselines": {
        "sharpness": 3.0,
        "cepstra": {
            "window_seconds": 0.025,
            "hop_seconds": 0.010,
            "coefficients": 13,
            "bands": 40,
            "mel_fmin": 0.0,
            "gammatone_fmin": 10.0,
            "range_db": 80.0,
        },
        "blocks": {"window_seconds": 0.016, "hop_seconds": 0.008, "count": 9},
    },
}
MOVED_1: dict[str, Json] = {  # The defaults that are others today.
    "fusion": {
        "front_end": {"holdoff": 3, "contrast": 1.0},
        "optimiser": {"learning_rate": 1.5e-3, "weight_decay": 0.5},
        **{"label_smoothing": 0.2, "gain_jitter": 0.7, "offset_jitter": 0.0, "power_jitter": 0.0},
    }
}
NETWORKS_1 = {"cnn-small": ([32, 50], 512), "cnn": ([50, 500], 1024), "dnn": ([512, 1024], None)}


def migrate_model(index: Json, weights: Json) -> tuple[Json, Json]:
    """The content of `model.json`, and the weights."""
    require_choice("format", index["format"], range(1, FORMAT + 1))
    if index["format"] == FORMAT:
        return index, weights
    settings, weights = _settings_from_1(index["recipe"], index["settings"]), dict(weights)
    if index["recipe"] == "robust":
        settings["window_frames"] = int(weights.pop("frames"))
        background = [label for label in index["labels"] if label.casefold() == "background"]
        settings["decoding"] = settings["decoding"] | {"background": background}
    return index | {"format": FORMAT, "settings": settings}, weights


def migrate_run(saved: Json) -> Json:
    """The content of `run.json`. A sweep's stays as it is, and so is refused."""
    if saved.get("recipe") == "robust":
        raise InputError("tfjax 0.1.0 began it, with a network that marks no classes; finish it there, or start anew")
    if "recipe" not in saved:
        return saved
    settings = _settings_from_1(saved["recipe"], saved["settings"])
    return saved | {"format": FORMAT, "settings": _opened(settings, MOVED_1.get(saved["recipe"], {}))}


def _opened(settings: Json, moved: Json) -> Json:
    """Leaves a setting that had its default to the command that resumes the run."""
    return settings | {
        name: _opened(settings[name], old) if isinstance(old, dict) else ANY
        for name, old in moved.items()
        if isinstance(old, dict) or settings[name] == old
    }


def _settings_from_1(recipe: str, saved: Json) -> Json:
    require_choice("recipe", recipe, UNSAVED_1)
    settings = _merged(UNSAVED_1[recipe], saved)
    if front_end := settings.get("front_end"):
        for name in front_end["features"]:
            require_choice("feature", name, TRANSFORMS_1)
        front_end["features"] = [{"name": name, **TRANSFORMS_1[name]} for name in front_end["features"]]
    if recipe == "robust":
        shares = settings["augmentation"]
        shares["distractor_share"] = min(shares.pop("decoy_share") / (shares["background_share"] or 1), 1)
    if recipe == "fusion":
        require_choice("model", settings["model"], NETWORKS_1)
        settings["widths"], hidden = NETWORKS_1[settings["model"]]
        settings["hidden"] = hidden if settings["hidden"] is None else settings["hidden"]
    return settings


def _merged(unsaved: Json, saved: Json) -> Json:
    return unsaved | {k: _merged(unsaved.get(k, {}), v) if isinstance(v, dict) else v for k, v in saved.items()}
