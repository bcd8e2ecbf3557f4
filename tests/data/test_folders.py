import pytest

from tfjax import InputError, read_corpus


def read(folder, files):
    for file in files.split():
        (folder / file).mkdir(parents=True, exist_ok=True)
        (folder / file / "1.wav").touch()
    return " ".join(f"{clip.label}:{clip.split or clip.fold or ''}" for clip in read_corpus(folder).clips)


@pytest.mark.parametrize(
    ("files", "expected", "left_out"),
    [
        ("犬,big/x 01 .", "01: 犬,big:", "1.wav"),
        ("train car noise", "car: noise: train:", ""),
        ("train/steam train/diesel car", "car: train: train:", ""),
        ("Train/dog test/cat", "dog:train cat:test", ""),
        ("Training/dog Testing/dog", "dog:test dog:train", ""),
        ("train_set/dog audio-test/dog", "dog:test dog:train", ""),
        ("train/dog train/cat test", "cat:train dog:train", "test/1.wav"),
        ("train/dog train test/dog", "dog:test dog:train", "train/1.wav"),
        ("train/dog test/dog noise/street noise", "dog:test dog:train", "noise"),
        ("train/noise train/dog", "dog:train noise:train", ""),
        ("dog/train dog/test cat/Training", "cat:train dog:test dog:train", ""),
        ("fold1/dog fold02/cat", "cat:2 dog:1", ""),
    ],
)
def test_a_folder_is_read_as_its_owner_meant_it(tmp_path, caplog, files, expected, left_out):
    assert read(tmp_path, files) == expected
    assert ("Left out" in caplog.text) == bool(left_out) and left_out in caplog.text


@pytest.mark.parametrize(
    "files",
    [
        "train test",
        "Training Testing noise",
        "train test/dog",
        "train/dog test/dog val/dog",
        "train/dog validation/dog",
        "train/dog test/dog extra/dog",
        "train/dog train/cat noise",
        "dog cat test",
        "fold1 fold2",
        "audio/train/dog audio/test/dog other",
    ],
)
def test_splits_never_become_classes(tmp_path, files):
    with pytest.raises(InputError, match="look like"):
        read(tmp_path, files)
