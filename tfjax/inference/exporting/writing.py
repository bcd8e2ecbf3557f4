"""Exports a classifier, if the export gives what the classifier gives."""

import importlib.util
from pathlib import Path

from tfjax.errors import InputError
from tfjax.files import atomically
from tfjax.inference.classifier import Classifier
from tfjax.text import printable


def export(classifier: Classifier, path: str | Path, *, overwrite: bool = False) -> float:
    """Writes the whole of `apply` as one ONNX file, once ONNX Runtime has given the same scores on some test sounds.

    Args:
        classifier: The model. One whose recipe cannot be exported is refused, with the reason.
        path: The file to write.
        overwrite: Whether a file that is there may be replaced.

    Returns:
        The largest difference in any score.
    """
    if not all(map(importlib.util.find_spec, ("onnx", "onnxruntime"))):
        raise InputError('export needs onnx and onnxruntime; in tfjax\'s folder, run pip install ".[export]"')
    if Path(path).is_dir() or (Path(path).is_file() and not overwrite):
        raise InputError(f"{printable(path)} already exists; choose another path, or give overwrite=True for a file")
    from tfjax.inference.exporting.checking import checked_difference
    from tfjax.inference.exporting.conversion import to_onnx

    content = to_onnx(classifier).SerializeToString()
    difference = checked_difference(classifier, content)
    with atomically(Path(path)) as partial:
        partial.write_bytes(content)
    return difference
