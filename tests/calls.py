"""Arguments for every public array function, each for a batch of four."""

import numpy as np

from tests.helpers import noise

AUDIO, IMAGE = noise(4, 900), noise(4, 30, 60) ** 2
OF_AUDIO = """stft spectrogram gammatone_bank cochleogram cqt sif cif cqt_image fused_windows mel_spectrogram mfcc gtcc
gammatone_spectrogram centrist_image centrist estimate_snr"""
OF_AN_IMAGE = "average_pool denoise select_rois pcen deltas jet census power_to_db amplitude_to_db"
ARGUMENTS = {
    **dict.fromkeys(OF_AUDIO.split(), (AUDIO,)),
    **dict.fromkeys(OF_AN_IMAGE.split(), (IMAGE,)),
    **dict.fromkeys(["etsi_afe", "mpeg7_descriptors", "matching_pursuit", "spd_if"], (AUDIO,)),
    **dict.fromkeys(["gabor_features", "subband_power_distribution"], (IMAGE,)),
    **dict.fromkeys(["cut_windows", "crop_windows"], (IMAGE, np.arange(12, dtype=np.int32).reshape(4, 3))),
    "mix_at_snr": (AUDIO, noise(4, 700, seed=1), np.float32([0, 5, -5, 20])),
    "patch_histograms": ((50 * IMAGE).clip(0, 255).astype(np.uint8),),
    "istft": (np.fft.rfft(noise(4, 30, 128)),),
}
