import json

import numpy as np
import pytest
from PIL import Image

import brfkit
from brfkit.labelling.shapes import Edit, Shape
from tests.helpers import write_coco, write_images
from tests.labelling.helpers import SCENES, adding, contents, opened

BOX, OTHER = (10, 20, 50.5, 60), (70, 20, 110, 60)


def test_training_reads_what_was_saved(photos):
    write_images([SCENES.examples[0].image], photos / "day 2")
    session = opened(photos)
    session.edit(0, adding(BOX, finished=True))
    session.edit(1, Edit(finished=True))
    session.edit(8, Edit((Shape("object", "é <b>", BOX), Shape("rejected", "", OTHER))))

    full, empty, started = data = brfkit.read_dataset(photos)
    assert [each.partial for each in data] == [False, False, True]
    assert full.boxes.tolist() == [list(BOX)] and not len(empty.boxes)
    assert started.labels == ("é <b>",) and started.rejected.tolist() == [list(OTHER)]
    saved = json.loads((photos / "brfkit-labels" / "day 2" / "000.json").read_text())
    assert saved["imagePath"] == "../../day 2/000.png" and saved["flags"] == {"partial": True}
    assert opened(photos).work.labelled() == session.work.labelled()


def test_it_starts_from_the_folders_labels_and_leaves_them_alone(tmp_path):
    before = contents(write_coco(SCENES, tmp_path))
    session = opened(tmp_path)
    assert session.work.counts() == SCENES.counts() and session.work[2].finished
    session.edit(2, Edit(remove=session.work[2].shapes[:1]))

    after = contents(tmp_path)
    assert after.items() > before.items() and len(after) == len(before) + 1
    corrected = brfkit.read_dataset(tmp_path).examples[2]
    np.testing.assert_array_equal(corrected.boxes, SCENES.examples[2].boxes[1:])


def test_outlines_and_ignore_regions_survive_an_edit(photos):
    polygon = [[30, 10], [60, 40], [30, 70], [5, 40]]
    shapes = [
        {"label": "nut", "points": polygon, "shape_type": "polygon"},
        {"label": "__ignore__", "points": [[90, 90], [120, 120]], "shape_type": "rectangle"},
    ]
    (photos / "000.json").write_text(json.dumps({"imagePath": "000.png", "shapes": shapes}))
    opened(photos).edit(0, adding(OTHER, label="nut"))
    (example,) = brfkit.read_dataset(photos)
    assert example.outlines[0].tolist() == polygon
    assert example.ignored.tolist() == [False, True, False]


def test_test_images_are_shown_but_not_learnt_from(tmp_path):
    for split in "test", "train":
        write_coco(SCENES, tmp_path / split)
    Image.new("L", (80, 80)).save(tmp_path / "test" / "unlabelled.png")
    session = opened(tmp_path)
    session.edit(8, adding(BOX))
    assert len(session.work.labelled()) == 17
    assert sorted(session.training_labels()) == list(range(9, 17))


def test_images_with_one_stem_keep_their_own_labels(photos):
    Image.open(photos / "000.png").save(photos / "000.jpg")
    for index, box in (1, BOX), (0, OTHER), (1, (1, 1, 9, 9)):
        opened(photos).edit(index, adding(box))
    jpeg, png = brfkit.read_dataset(photos)
    assert jpeg.boxes.tolist() == [list(OTHER)] and len(png.boxes) == 2


def test_work_on_a_sub_folder_goes_on_in_the_same_file(photos):
    opened(photos.parent).edit(0, adding(BOX))
    opened(photos).edit(0, adding(OTHER))
    assert not (photos / "brfkit-labels").exists()
    assert len(brfkit.read_dataset(photos).examples[0].boxes) == 2


def test_edits_from_two_programs_add_up_and_repeats_do_nothing(photos):
    first, second = opened(photos), opened(photos)
    for session, box in (first, BOX), (second, OTHER), (first, BOX):
        session.edit(0, adding(box))
    assert brfkit.read_dataset(photos).examples[0].boxes.tolist() == [list(BOX), list(OTHER)]


@pytest.mark.parametrize("damage", ["cut off", "resized"])
def test_a_label_file_that_cannot_be_read_is_not_replaced(photos, damage):
    session = opened(photos)
    session.edit(0, adding(BOX))
    file = photos / "brfkit-labels" / "000.json"
    if damage == "resized":
        Image.new("L", (80, 80)).save(photos / "000.png")
    else:
        file.write_bytes(file.read_bytes()[:-30])
    before = contents(photos)
    with pytest.raises(brfkit.DataError, match=r"000\.json"):
        session.edit(0, adding(OTHER))
    assert contents(photos) == before


def test_damaged_labels_stop_the_start(tmp_path):
    # Otherwise a first box would overrule labels that the person never saw.
    file = write_coco(SCENES, tmp_path) / "annotations.json"
    file.write_text(file.read_text()[:-30])
    with pytest.raises(brfkit.DataError, match=r"annotations\.json"):
        opened(tmp_path)
