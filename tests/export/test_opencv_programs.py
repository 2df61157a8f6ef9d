"""What a program that was written for cv2.CascadeClassifier sees, beside what cv2 shows it."""

import gzip
import pickle
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data

import brfkit
import brfkit.opencv
from brfkit.opencv import CascadeClassifier

STOCK = Path(cv2.data.haarcascades)
ALT2 = STOCK / "haarcascade_frontalface_alt2.xml"
OLD = STOCK / "haarcascade_license_plate_rus_16stages.xml"
FACE = skimage.data.astronaut()[50:191, 150:303, 1].copy()


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """With more, the order of OpenCV's boxes varies."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    yield
    cv2.setNumThreads(before)


def plain(value):
    """With the types that a program could notice."""
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tolist()
    return type(value), value


def outcome(call, classifier):
    try:
        return plain(call(classifier))
    except cv2.error:
        return "cv2.error"


def windows(classifier):
    return plain(classifier.detectMultiScale3(FACE, 1.3, 0, outputRejectLevels=True))


@pytest.fixture(scope="module")
def classifiers():
    return [(kind(str(ALT2)), kind()) for kind in (CascadeClassifier, cv2.CascadeClassifier)]


CALLS = {
    "boxes": lambda c: c.detectMultiScale(FACE),
    "counts": lambda c: c.detectMultiScale2(FACE),
    "weights": lambda c: c.detectMultiScale3(FACE, outputRejectLevels=True),
    "weights of windows": windows,
    "counts of windows": lambda c: c.detectMultiScale2(FACE, minNeighbors=-1),
    "no counts": lambda c: c.detectMultiScale2(FACE * 0),
    "no weights": lambda c: c.detectMultiScale3(FACE * 0),
    "every keyword": lambda c: c.detectMultiScale3(
        image=FACE,
        scaleFactor=1.05,
        minNeighbors=np.int64(2),
        flags=cv2.CASCADE_FIND_BIGGEST_OBJECT | cv2.CASCADE_DO_CANNY_PRUNING,
        minSize=[80, 80],
        maxSize=np.array([99, 99]),
        outputRejectLevels=1,
    ),
    "None for defaults": lambda c: c.detectMultiScale(FACE, None, None, None, None, None),
    "UMat": lambda c: c.detectMultiScale2(cv2.UMat(np.dstack([FACE] * 3))),
    "empty UMat": lambda c: c.detectMultiScale(cv2.UMat()),
    "no image": lambda c: c.detectMultiScale(None),
    "no rows": lambda c: c.detectMultiScale(FACE[:0]),
    "no colour rows": lambda c: c.detectMultiScale(np.zeros((0, 0, 3), np.uint8)),
    "one axis": lambda c: c.detectMultiScale(FACE[0]),
    "one pixel": lambda c: c.detectMultiScale(FACE[:1, :1]),
    "strided": lambda c: c.detectMultiScale(FACE[:, ::-1]),
    "one channel": lambda c: c.detectMultiScale(FACE[..., None]),
    "two channels": lambda c: c.detectMultiScale(np.dstack([FACE] * 2)),
    "four channels": lambda c: c.detectMultiScale(np.dstack([FACE] * 4)),
    "floats": lambda c: c.detectMultiScale(FACE / 255),
    "a list": lambda c: c.detectMultiScale(FACE.tolist()),
    "factor 1": lambda c: c.detectMultiScale(FACE, 1),
    "factor 1 and no image": lambda c: c.detectMultiScale(None, 1),
    "factor nan": lambda c: c.detectMultiScale(FACE, np.nan),
    "factor as text": lambda c: c.detectMultiScale(FACE, "1.1"),
    "negative size": lambda c: c.detectMultiScale(FACE, minSize=(-5, -5)),
    "one size": lambda c: c.detectMultiScale(FACE, 1.1, 0, 0, (97, 97), (97, 97)),
    "size as a number": lambda c: c.detectMultiScale(FACE, minSize=30),
    "size of three": lambda c: c.detectMultiScale(FACE, maxSize=(1, 2, 3)),
    "empty": lambda c: c.empty(),
    "window": lambda c: c.getOriginalWindowSize(),
    "feature type": lambda c: c.getFeatureType(),
    "old format": lambda c: c.isOldFormatCascade(),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_loaded_or_empty_it_answers_as_opencv_does(classifiers, call):
    ours, theirs = ([outcome(call, own) for own in pair] for pair in classifiers)
    assert ours == theirs


def test_boxes_come_without_levels_where_opencv_trips_over_itself(classifiers):
    ours = classifiers[0][0]
    assert plain(ours.detectMultiScale3(FACE)) == plain((ours.detectMultiScale(FACE), (), ()))


def test_one_changed_import_serves_a_whole_program():
    def program(cv2):
        classifier = cv2.CascadeClassifier(cv2.data.haarcascades + ALT2.name)
        grey = cv2.equalizeHist(FACE)
        return cv2.__version__, classifier.detectMultiScale(grey, flags=cv2.CASCADE_SCALE_IMAGE)

    assert plain(program(brfkit.opencv)) == plain(program(cv2))
    assert brfkit.opencv.CascadeClassifier is CascadeClassifier
    assert not hasattr(brfkit.opencv, "nothing_of_the_kind")


def random_cascade(rng, is_lbp=False, nodes=1, chain=False, weight=2.0):
    """Three stages that each pass about half of the windows, as the values of a storage."""
    features = []

    def node(number):
        x, y, width, height = rng.integers((0, 0, 1, 1), (5, 4, 6, 5)).tolist()
        halves = [[x, y, 2 * width, height, -weight / 2], [x, y, width, height, weight]]
        features.append({"rect": [x, y, width, height]} if is_lbp else {"rects": halves})
        rule = rng.integers(-(2**31), 2**31, 8) if is_lbp else rng.normal(0, 0.003, 1)
        below = (nodes, number + 1) if chain else (2 * number + 1, 2 * number + 2)
        children = [own if own < nodes else next(leaves) for own in below]
        return [*children, len(features) - 1, *rule.tolist()]

    stages = []
    for _ in range(3):
        trees = []
        for _ in range(4):
            leaves, values = iter(range(0, -nodes - 1, -1)), rng.normal(size=nodes + 1)
            numbers = [value for number in range(nodes) for value in node(number)]
            trees.append(
                {"internalNodes": numbers, "leafValues": (values - values.mean()).tolist()}
            )
        stages.append({"stageThreshold": -0.5, "weakClassifiers": trees})
    kind = {"stageType": "BOOST", "featureType": "LBP" if is_lbp else "HAAR"}
    sizes = {"height": 15, "width": 19, "featureParams": {"maxCatCount": 256 * is_lbp}}
    return kind | sizes | {"stages": stages, "features": features}


def written_by_opencv(path, cascade):
    def write(name, value):
        if not isinstance(value, dict | list):
            return storage.write(name, value)
        is_map = isinstance(value, dict)
        storage.startWriteStruct(name, cv2.FileNode_MAP if is_map else cv2.FileNode_SEQ)
        for key, item in value.items() if is_map else (("", item) for item in value):
            write(key, item)
        return storage.endWriteStruct()

    storage = cv2.FileStorage(str(path), cv2.FileStorage_WRITE)
    write("cascade", cascade)
    storage.release()
    return path


def assert_runs_as_in_opencv(path):
    expected = windows(cv2.CascadeClassifier(str(path)))
    assert len(expected[0][2]) > 100
    assert windows(CascadeClassifier(path)) == expected


@pytest.mark.parametrize("suffix", [".xml", ".yml", ".json", ".xml.gz", ".yaml.gz", ".json.gz"])
@pytest.mark.parametrize("is_lbp", [False, True])
def test_every_storage_that_opencv_writes(tmp_path, suffix, is_lbp):
    cascade = random_cascade(np.random.default_rng(0), is_lbp)
    assert_runs_as_in_opencv(path := written_by_opencv(tmp_path / f"cascade{suffix}", cascade))
    assert len(brfkit.load(path).views[0].cascade) == 12
    storage, classifier = cv2.FileStorage(str(path), cv2.FileStorage_READ), CascadeClassifier()
    assert classifier.read(storage.getFirstTopLevelNode())
    assert windows(classifier) == windows(CascadeClassifier(path))
    assert classifier.getFeatureType() == cv2.CascadeClassifier(str(path)).getFeatureType()
    assert not classifier.read(storage.root())


@pytest.mark.parametrize(
    ("options", "obstacle"),
    [
        ({"weight": 2.5}, None),
        ({"nodes": 3}, None),
        ({"nodes": 20}, None),
        ({"nodes": 12, "chain": True}, "8 nodes deep"),
        ({"nodes": 3, "is_lbp": True}, "trees, not stumps"),
    ],
    ids=str,
)
def test_cascades_unlike_the_stock_ones(tmp_path, options, obstacle):
    cascade = random_cascade(np.random.default_rng(1), **options)
    assert_runs_as_in_opencv(path := written_by_opencv(tmp_path / "cascade.xml", cascade))
    if obstacle:
        with pytest.raises(brfkit.ModelError, match=f"{obstacle}.*CascadeClassifier runs it"):
            brfkit.load(path)
    else:
        assert len(brfkit.load(path).detect(FACE, 0))


@pytest.mark.parametrize(
    ("suffix", "pattern", "replacement"),
    [
        (".xml", rb"<cascade>", b"<!------ caf\xe9 & -- notes ------><cascade>"),
        (".xml", rb"0 -1 0", b"0 -1 <!-- a -- b --> 0"),
        (".xml", rb"0 -1 0", b"-1 0 0"),
        (".xml", rb'"1.0"', b'"1.0" encoding="gb2312"'),
        (".xml", rb'"1.0"', b'"1.0" encoding="utf-16"'),
        (".xml", rb"<height>15", b"<author>Ren\xe9</author><height>0xf"),
        (".xml", rb"HAAR", b'"HAAR"'),
        (".xml", rb"</rects>", b"</rects><tilted>0.</tilted>"),
        (".xml", rb"<stageThreshold>[^<]*", b"<stageThreshold>-.Inf"),
        (".xml", rb"\Z", b"\0\0"),
        (".xml", rb"\Z", b"<opencv_storage><a>1</a></opencv_storage>\n"),
        (".yml", rb"---\n", b""),
        (".yml", rb"cascade:", b"cascade: !!opencv-cascade-classifier"),
        (".yml", rb"height: ", b"height:"),
        (".json", rb"\{", b'{ // say "so\n /* a */'),
    ],
)
def test_what_opencvs_own_parsers_accept(tmp_path, suffix, pattern, replacement):
    clean = written_by_opencv(tmp_path / f"a{suffix}", random_cascade(np.random.default_rng(0)))
    content, changes = re.subn(pattern, replacement, clean.read_bytes(), count=1)
    assert changes
    (path := tmp_path / "cascade.txt").write_bytes(content)
    assert_runs_as_in_opencv(path)
    assert len(brfkit.load(path).views[0].cascade) == 12


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (None, "cascade.xml"),
        (lambda content: content.replace(b"HAAR", b"SIFT"), "SIFT"),
        (lambda content: content.replace(b"stages>", b"steps>"), "<stages> is missing"),
    ],
)
def test_without_a_cascade_it_is_empty_and_says_why_when_used(tmp_path, change, cause):
    good = written_by_opencv(tmp_path / "good.xml", random_cascade(np.random.default_rng(0)))
    path = tmp_path / "cascade.xml"
    if change:
        path.write_bytes(change(good.read_bytes()))
    for kind in cv2.CascadeClassifier, CascadeClassifier:
        classifier = kind(str(good))
        assert classifier.load(str(path)) is False
        assert classifier.empty()
        assert kind(str(path)).empty()
    with pytest.raises(brfkit.ModelError, match=cause) as failure:
        classifier.detectMultiScale(FACE)
    assert str(pickle.loads(pickle.dumps(failure.value))) == str(failure.value)
    with pytest.raises(brfkit.ModelError, match=cause):
        brfkit.load(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not XML, YAML or JSON"),
        (b"<!DOCTYPE html><html></html>", "starts with <html>"),
        (b'<?xml version="1.0"?>\n<opencv_storage><a>', "not valid XML"),
        (b"%YAML:1.0\na: [1, 2", "line 3"),
        (b"%YAML:1.0\na: [&b 1, *b]", "alias"),
        (b'{"a": ' + b"[" * 100_000, "nest"),
        (b"<opencv_storage>" + b"<a>" * 5000 + b"</a>" * 5000 + b"</opencv_storage>", "nested"),
        (gzip.compress(b"<opencv_storage/>")[:-9], "compression"),
        (gzip.compress(b" " * 2**20) * 65, "limit of 64 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_raises_with_the_cause(tmp_path, content, cause):
    (path := tmp_path / "cascade.xml").write_bytes(content)
    with pytest.raises(brfkit.ModelError, match=cause) as failure:
        CascadeClassifier(path)
    assert isinstance(failure.value, cv2.error)


def test_converting_the_old_layout(tmp_path):
    lenient = re.sub(rb"<stage_threshold>[^<]*", b"<stage_threshold>-4.", OLD.read_bytes())
    (old := tmp_path / "old.xml").write_bytes(lenient)
    new = tmp_path / "new.xml"
    assert CascadeClassifier.convert(old, new)
    expected = windows(cv2.CascadeClassifier(str(old)))
    assert expected[0]
    assert windows(cv2.CascadeClassifier(str(new))) == expected
    for other in new, tmp_path / "missing.xml":
        assert CascadeClassifier.convert(other, tmp_path / "third.xml") is False
    assert not (tmp_path / "third.xml").exists()
