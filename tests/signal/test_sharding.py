from tests.helpers import run_python
from tests.signal.sharded import LAYOUTS


def test_a_sharded_batch_stays_sharded_and_gives_the_same():
    """One function of each kind. Without names, the script takes every public function and recipe."""
    names = ["spectrogram", "istft", "pcen", "mix_at_snr", "crop_windows"]
    lines = run_python("-m", "tests.signal.sharded", ",".join(LAYOUTS), *names).splitlines()
    assert sorted(lines) == sorted(f"{name}: {layout}: ok" for name in names for layout in LAYOUTS)
