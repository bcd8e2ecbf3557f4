import platform

import pytest

from tests.helpers import run_python

# As in XLA, a thread holds some memory, and then makes and frees a result that no longer fits in its heap.
CHURN = """
import resource, threading, numpy, tfjax
tfjax.spectrogram(numpy.zeros(9))

def churn():
    held = [bytearray(2**24) for _ in range(3)]
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
        b"x" * (2**24 + 2**23)
    print(resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before)

threading.Thread(target=churn).start()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc's allocator is tuned.")
def test_a_freed_result_is_not_mapped_afresh():
    assert int(run_python("-c", CHURN)) < 10
