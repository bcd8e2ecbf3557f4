from tests.helpers import ROOT, start_python


def test_the_page_runs_on_two_devices():
    quick = {"JAX_PLATFORMS": "cpu", "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    process = start_python("-m", "doctest", ROOT / "docs/learnable.md", env=quick)
    failures, errors = process.communicate(timeout=600)
    assert process.returncode == 0, failures + errors
