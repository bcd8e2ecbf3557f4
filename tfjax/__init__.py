"""Sound event recognition in heavy noise, from time-frequency images."""

from tfjax.errors import InputError
from tfjax.features.fusion import Fusion, fused_windows
from tfjax.features.images import cif, cqt_image, sif
from tfjax.signal.cochleogram import cochleogram
from tfjax.signal.cqt import cqt, cqt_atoms
from tfjax.signal.denoise import denoise
from tfjax.signal.framing import frame_count
from tfjax.signal.gammatone import gammatone_bank, gammatone_filters
from tfjax.signal.mixing import mix_at_snr
from tfjax.signal.pooling import average_pool
from tfjax.signal.regions import crop_windows, cut_windows, select_rois
from tfjax.signal.scales import cochleogram_frequencies, cqt_frequencies, spectrogram_frequencies
from tfjax.signal.stft import spectrogram, stft
