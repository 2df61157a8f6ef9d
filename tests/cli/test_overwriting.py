"""No command replaces a file that is not its own output."""

from pathlib import Path

import attrs
import cv2
import pytest
from PIL import Image

import brfkit
from brfkit.cli.outputs import MODEL
from brfkit.opencv.exporter import OpenCvExporter
from brfkit.plugin import Exported, Exporter, Importer, using_parts
from tests.helpers import write_images
from tests.media.clips import numbered_frames, write_clip
from tests.readers import formats


@pytest.mark.parametrize("writer", formats.WRITERS)
def test_no_file_of_a_data_set_is_written_over(run, files, writer, tmp_path):
    formats.write_set(writer, tmp_path)
    for file in set(filter(Path.is_file, tmp_path.iterdir())) - {tmp_path / "classes.csv"}:
        for command in (
            ("evaluate", files / "model.brf", tmp_path, "--report"),
            ("inspect", tmp_path, "--sheet"),
        ):
            assert "one of the inputs" in run(*command, file)[2]


def test_drawing_spares_the_originals_of_links(run, files, scenes, tmp_path):
    originals = write_images([scenes.examples[0].image], tmp_path / "originals")
    before = (originals / "000.png").read_bytes()
    for name, target in ("picked", originals), ("picked again", tmp_path / "picked"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "000.png").symlink_to(target / "000.png")
        assert "inputs" in run("detect", files / "model.brf", tmp_path / name, "--draw", target)[2]
        assert (target / "000.png").read_bytes() == before


def test_drawing_into_the_input_folder_can_be_repeated(run, files, scenes, tmp_path):
    write_images([scenes.examples[0].image], tmp_path)
    command = "detect", files / "model.brf", tmp_path, "--draw", tmp_path / "drawn"
    assert run(*command)[:2] == run(*command)[:2]
    assert [path.name for path in (tmp_path / "drawn").glob("*.png")] == ["000.png"]


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("detect {}/model.brf in/a.jpg --draw album", "album/a.jpg"),
        ("detect {}/model.brf in/a.png --draw album", "album/a.png"),
        ("detect {}/model.brf in/a.mkv --draw album", "album/a.mp4"),
        ("detect {}/model.brf in -o a.csv", "a.csv"),
        ("detect {}/model.brf in -o a.csv --format counts", "a.csv"),
        ("detect {}/model.brf in -o a.txt", "a.txt"),
        ("detect {}/model.brf in -o a.jsonl", "a.jsonl"),
        ("detect {}/model.brf in -o a.json", "a.json"),
        ("detect {}/model.brf in -o a.json --format coco-results", "a.json"),
        ("inspect {}/test --sheet a.jpg", "a.jpg"),
        ("evaluate {0}/model.brf {0}/test --report a.html", "a.html"),
        ("export {}/model.brf -o a.onnx", "a.onnx"),
        ("train {}/train -o a.brf", "a.brf"),
        ("refine {0}/model.brf {0}/train -o a.brf", "a.brf"),
        ("demo --out .", "face.brf"),
        ("demo --out .", "astronaut.png"),
    ],
)
def test_only_own_output_is_replaced(run, files, detector, tmp_path, monkeypatch, command, written):
    monkeypatch.chdir(tmp_path)
    # What is written matters here, and not how it was trained or checked.
    for trainer in "brfkit.train", "brfkit.refine", "brfkit.cli.demo.train":
        monkeypatch.setattr(trainer, lambda *_, **__: detector)
    monkeypatch.setattr("brfkit.cli.model_summaries.show_refinement", lambda _: None)
    monkeypatch.setattr(
        brfkit.Detector, "record", {"refinements": [{}]} if "refine" in command else {}
    )
    monkeypatch.setattr("brfkit.exporters.onnx.exporter.Onnx.check", lambda *_: "")
    write_clip(tmp_path / "in" / "a.mkv", numbered_frames(2))
    for name in "a.jpg", "a.png":
        Image.open(files / "test" / "000.png").save(tmp_path / "in" / name)
    output, arguments = tmp_path / written, command.format(files).split()
    output.parent.mkdir(exist_ok=True)
    truth = files / "test" / "annotations.json"
    foreign = [path.read_bytes() for path in (truth, *(tmp_path / "in").iterdir())]
    foreign += [b"image,frame,x,y\n", b'[{"image_id": 1}]', b"<!doctype html>\n<p>Notes"]
    foreign += [] if written.endswith(".brf") else [(files / "model.brf").read_bytes()]
    for content in foreign:
        output.write_bytes(content)
        status, _, err = run(*arguments)
        assert (status, output.read_bytes()) == (1, content)
        assert output.name in err
    output.unlink()
    assert run(*arguments)[0] == run(*arguments)[0] == 0
    assert output.stat().st_size and not list(tmp_path.rglob(".*"))


def test_a_drawing_is_no_contact_sheet(run, files, tmp_path):
    run("detect", files / "model.brf", files / "test" / "000.png", "--draw", tmp_path)
    assert "own contact sheet" in run("inspect", files / "test", "--sheet", tmp_path / "000.png")[2]


def test_a_model_of_the_first_release_is_own_output():
    assert MODEL.owns(Path(__file__).parents[1] / "fixtures" / "format-1.brf")


def test_opencvs_own_cascades_are_not_ours():
    for cascade in Path(cv2.data.haarcascades).glob("*.xml"):
        assert not OpenCvExporter().recognises(cascade.read_bytes())


@attrs.frozen
class Listing(Exporter):
    name, suffix = "listing", ".lst"

    def export(self, detector, min_size, max_size):
        return f"{detector.labels} from {min_size}".encode()


@attrs.frozen
class Library(Listing):
    name, suffix, other_suffixes = "library", ".lib1", (".lib2",)

    def export_files(self, detector, request):
        content = f"library {request.path.name} {request.target}".encode()
        return Exported(content, "Built.", {".head": b"library header " + content})

    def recognises(self, content):
        return content.startswith(b"library")


def test_an_exporter_need_not_recognise_its_files(run, files, tmp_path):
    command = "export", files / "model.brf", "-o", (output := tmp_path / "a.lst")
    with using_parts(Listing):
        assert run(*command)[0] == run(*command, "--min-size", 40)[0] == 0
        assert "target" in run(*command, "--target", "arm")[2]
        output.write_text("mine")
        assert (run(*command)[0], output.read_text()) == (1, "mine")


def test_companions_suffixes_and_targets(run, files, tmp_path):
    command = "export", files / "model.brf", "-o", tmp_path / "a.lib2", "--target"
    (header := tmp_path / "a.head").write_text("mine")
    with using_parts(Library):
        assert "a.head exists" in run(*command, "arm")[2]
        assert list(tmp_path.iterdir()) == [header]
        header.unlink()
        assert run(*command, "arm")[0] == run(*command, "x86")[0] == 0
    assert header.read_text() == "library header library a.lib2 x86"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.head", "a.lib2"]


def test_two_claims_to_a_suffix_are_both_named(run, files, tmp_path):
    @attrs.frozen
    class Writer(Listing):
        name, other_suffixes = "rival", (".xml",)

    @attrs.frozen
    class Opener(Importer):
        name, suffix = "rival", ".xml"

        def load(self, path):
            raise NotImplementedError

    with using_parts(Writer, Opener):
        exporting = run("export", files / "model.brf", "-o", tmp_path / "a.xml")
        importing = run("detect", tmp_path / "a.xml", files / "test")
        assert run("detect", files / "model.brf", files / "test" / "000.png")[0] == 0
    for status, _, err in exporting, importing:
        assert status == 1 and "'opencv' of brfkit and 'rival' of" in err
