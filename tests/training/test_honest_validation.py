"""The figures that training prints must hold on images that it has not seen."""

import io
import json
import zlib

import attrs
import numpy as np
import pytest
from PIL import Image, ImageDraw

import brfkit
from brfkit import Dataset, Example
from brfkit.support.progress import Progress
from brfkit.testing import generated_scenes
from brfkit.training.calibration.near_duplicates import near_duplicates
from brfkit.training.run import Run
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.workers import Workers
from tests.helpers import QUICK
from tests.training.icons import icon_crop, screens


def altered(example, rng):
    """A copy that is shifted, noisy, brightened, mirrored, turned, rescaled and recompressed."""
    across, down = rng.integers(-4, 5, 2)
    image = np.roll(example.image, (down, across), (0, 1)) * rng.uniform(0.7, 1.2)
    boxes = np.add(example.boxes, (across, down, across, down))
    if rng.random() < 0.5:
        image, boxes = image[:, ::-1], boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1)
        boxes[:, ::2] += image.shape[1]
    if rng.random() < 0.5:
        image, boxes = image.T, boxes[:, [1, 0, 3, 2]]
    picture = Image.fromarray((image + rng.normal(0, 3, image.shape)).clip(0, 255).astype("u1"))
    scale, file = rng.choice([0.75, 1, 1.5]), io.BytesIO()
    picture.resize([int(side * scale) for side in picture.size]).save(file, "jpeg", quality=60)
    image = np.asarray(Image.open(file))
    return Example(image, image.shape, boxes * scale, example.labels)


def start(data, progress=None):
    return Run.start(brfkit.load_spec(), ImageStore(data, 1, 1), 0, 1, progress or Progress())


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_copies_share_a_fold(seed):
    rng = np.random.default_rng(seed)
    originals = generated_scenes(15, seed).examples + generated_scenes(5, 9, objects=0).examples
    sources = rng.permutation(np.arange(20).repeat(8))
    folds = np.array(start(Dataset.of(altered(originals[i], rng) for i in sources)).folds)
    assert all(len(set(folds[sources == source])) == 1 for source in range(15))
    assert np.bincount(folds[sources < 15]).max() <= 32


def test_a_fixed_camera_does_not_make_copies():
    rng, (empty,) = np.random.default_rng(0), generated_scenes(1, size=(240, 320), objects=0)
    examples = []
    for _ in range(60):
        picture, corners = Image.fromarray(empty.image), rng.integers(0, (290, 210), (3, 2))
        boxes = np.hstack([corners, corners + 20])
        for box in boxes.tolist():
            ImageDraw.Draw(picture).ellipse(box, fill=250)
        examples.append(Example(np.asarray(picture), empty.size, boxes, ["disc"] * 3))
    store = ImageStore(Dataset.of(examples), 1, 1)
    assert len(near_duplicates(store, 5, Workers(1, 1, Progress()))) == 60


def test_one_long_shot_is_cut_into_stretches_with_a_note():
    (wide,), notes = generated_scenes(1, size=(120, 260), objects=0), []
    shifts = np.random.default_rng(0).permutation(50)
    frames = [
        Example(wide.image[:, x : x + 160], (120, 160), [90 - x, 40, 130 - x, 80], ["thing"])
        for x in shifts
    ]

    class Notes(Progress):
        note = staticmethod(notes.append)

    folds = np.array(start(Dataset.of(frames), Notes()).folds)[np.argsort(shifts)]
    assert len(set(folds)) == 5
    assert np.count_nonzero(np.diff(folds)) < 15
    assert "50 of the 50 images with objects are nearly alike" in notes[0]


def test_recall_printed_for_crops_holds_in_pictures():
    data = Dataset.of(icon_crop() for _ in range(3)) + screens(3, seed=1, wanted=0)
    detector = brfkit.train(data, QUICK)
    printed = detector.record["training"]["classes"]["icon"]["validation"]
    result = brfkit.evaluate(detector, screens(6, seed=2)).overall
    assert printed["objects"] == 3
    assert min(printed["recall"], result.recall, result.precision) >= 0.95


@pytest.fixture
def frames(tmp_path):
    """Uncompressed files of one length, whose first 64 kB are the same."""
    examples = []
    for index, example in enumerate(generated_scenes(12, seed=3)):
        image, path = np.pad(example.image, ((420, 0), (0, 0))), tmp_path / f"{index}.pgm"
        Image.fromarray(image).save(path)
        examples.append(Example(path, image.shape, example.boxes + (0, 420) * 2, example.labels))
    return examples


def test_frames_that_start_alike_are_told_apart(frames):
    detector = brfkit.train(Dataset.of(frames[:8]), QUICK)
    refined = brfkit.refine(detector, Dataset.of(frames), "none")
    assert refined.record["refinements"][-1]["new_images"] == 4
    with pytest.raises(brfkit.DataError, match="4 of its 8 images"):
        brfkit.refine(detector, Dataset.of(frames[4:]), "full-retrain")


def test_a_model_with_the_first_fingerprints_knows_its_images(detector, scenes, tmp_path):
    examples, held = [], []
    for index, example in enumerate(scenes):
        image, path = np.pad(example.image, ((0, 420), (0, 0))), tmp_path / f"{index}.pgm"
        Image.fromarray(image).save(path)
        examples.append(Example(path, image.shape, example.boxes, example.labels))
        held.append(zlib.crc32(path.read_bytes()[: 2**16], path.stat().st_size) | 1)
    record = {key: detector.record[key] for key in ("spec", "seed", "plugins", "training")}
    old = attrs.evolve(detector, fingerprints=held[:15], record_json=json.dumps(record))
    for _ in range(2):
        old = brfkit.refine(old, Dataset.of(examples), "none")
        assert old.record["refinements"][-1]["new_images"] == 5
