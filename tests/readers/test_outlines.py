"""Turned boxes and polygons, in every format that has them."""

import base64
import json
import math

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco_masks

from brfkit.errors import DataError
from tests.readers.formats import HEIGHT, WIDTH, coco_content, label_studio_task, percentages

# A 40 x 10 box about (60, 35), turned 30 degrees clockwise on screen.
BOX = 'xtl="40" ytl="30" xbr="80" ybr="40"'
CORNERS = np.array([[45.1795, 20.6699], [79.8205, 40.6699], [74.8205, 49.3301], [40.1795, 29.3301]])
FLAT = CORNERS.ravel().tolist()
BOUNDS = [*CORNERS.min(axis=0), *CORNERS.max(axis=0)]


def coco(**fields):
    content = coco_content({"a.png": [("cat", *BOUNDS)]})
    content["annotations"][0].update(fields)
    return {"labels.json": json.dumps(content)}


def voc(shape):
    return {"a.xml": f"<annotation><object><name>cat</name>{shape}</object></annotation>"}


def tags(**values):
    return "".join(f"<{key}>{value}</{key}>" for key, value in values.items())


def cvat(*shapes):
    return {"a.xml": f'<annotations><image name="a.png">{"".join(shapes)}</image></annotations>'}


def labelme(*shapes):
    listed = [{"label": "cat", **shape} for shape in shapes]
    return {"a.json": json.dumps({"shapes": listed, "imagePath": "a.png"})}


def studio(value):
    return {"export.json": json.dumps([label_studio_task("/data/upload/1/a.png", value)])}


def via(**shape):
    region = {"shape_attributes": shape, "region_attributes": {"label": "cat"}}
    image = {"filename": "a.png", "file_attributes": {}, "regions": {"0": region}}
    return {"labels.json": json.dumps({"a.png": image})}


def text(values, separator=" "):
    return separator.join(f"{value:f}" for value in np.ravel(values))


def polygon(points, **more):
    attributes = "".join(f' {key}="{value}"' for key, value in more.items())
    written = ";".join(text(point, ",") for point in points)
    return f'<polygon label="cat" points="{written}"{attributes}/>'


UPRIGHT = tags(bndbox=tags(xmin=40, ymin=30, xmax=80, ymax=40))
AROUND = tags(bndbox=tags(**dict(zip(["xmin", "ymin", "xmax", "ymax"], BOUNDS, strict=True))))
NUMBERED = {f"{axis}{i // 2 + 1}": FLAT[i] for i, axis in enumerate("xy" * 4)}
FORMS = {
    "coco polygon": coco(segmentation=[FLAT]),
    "coco flat": coco(segmentation=FLAT),
    "coco parts": coco(segmentation=[FLAT[:6], FLAT[2:]]),
    "coco corners": coco(bbox=FLAT),
    "coco from cvat": coco(bbox=[40, 30, 40, 10], segmentation=[], attributes={"rotation": 30}),
    "coco turned already": coco(segmentation=[FLAT], attributes={"rotation": 30}),
    "odtk": coco(bbox=[40, 30, 40, 10, -math.pi / 6], segmentation=CORNERS.tolist()),
    "detectron2": coco(bbox=[60, 35, 40, 10, -30], bbox_mode=4),
    "yolo": {"classes.txt": "cat", "a.txt": f"0 {text(CORNERS[::-1] / (WIDTH, HEIGHT))}"},
    "dota": {"a.txt": f"imagesource:GoogleEarth\ngsd:null\n{text(CORNERS)} cat 0"},
    "rolabelimg": voc(tags(robndbox=tags(cx=60, cy=35, w=10, h=40, angle=math.radians(120)))),
    "voc from cvat": voc(
        UPRIGHT + tags(attributes=tags(attribute=tags(name="rotation", value=30)))
    ),
    "voc from roboflow": voc(AROUND + tags(polygon=tags(**NUMBERED))),
    "labelme web": voc(tags(polygon="".join(tags(pt=tags(x=x, y=y)) for x, y in CORNERS))),
    "cvat box": cvat(f'<box label="cat" {BOX} rotation="210.00"/>'),
    "cvat polygon": cvat(polygon(CORNERS)),
    "cvat group": cvat(polygon(CORNERS[:3], group_id=1), polygon(CORNERS[1:], group_id=1)),
    **{
        f"labelme {kind}": labelme({"shape_type": kind, "points": CORNERS.tolist()})
        for kind in ("polygon", "oriented_rectangle", "rotation", "quadrilateral")
    },
    "labelme group": labelme(
        {"points": CORNERS[:3].tolist(), "group_id": 0},
        {"points": CORNERS[1:].tolist(), "group_id": 0},
        {"label": "nose", "shape_type": "point", "points": [[50, 30]], "group_id": 0},
    ),
    "csv": {"a.csv": f"file,class,x0,y0,x1,y1,x2,y2,x3,y3\na.png,cat,{text(CORNERS, ',')}"},
    "label studio box": studio(percentages("cat", *CORNERS[0], *(CORNERS[0] + (40, 10)), 30)),
    "label studio polygon": studio(
        {"points": (CORNERS / (WIDTH, HEIGHT) * 100).tolist(), "polygonlabels": ["cat"]}
    ),
    "makesense": via(
        name="polygon", all_points_x=[*FLAT[::2], FLAT[0]], all_points_y=[*FLAT[1::2], FLAT[1]]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_labels_give_the_same_corners(read, form):
    (example,) = data = read(FORMS[form])
    assert example.labels == ("cat",) and data.has_angles("cat") and not data.problems
    np.testing.assert_allclose(example.corners_of("cat"), [CORNERS], atol=0.02)
    np.testing.assert_allclose(example.boxes, [BOUNDS], atol=0.02)


@pytest.mark.parametrize(
    "files",
    [
        cvat('<ellipse label="cat" cx="60" cy="35" rx="20" ry="5" rotation="30"/>'),
        via(name="ellipse", cx=60, cy=35, rx=20, ry=5, theta=math.pi / 6),
        studio(
            {"x": 50, "y": 50, "radiusX": 100 / 6, "radiusY": 50 / 7, "rotation": 30}
            | {"ellipselabels": ["cat"]}
        ),
    ],
)
def test_a_turned_ellipse_has_the_box_of_opencvs(read, files):
    (example,) = read(files)
    drawn = cv2.ellipse2Poly((6000, 3500), (2000, 500), 30, 0, 360, 1) / 100
    np.testing.assert_allclose(example.boxes, [[*drawn.min(0), *drawn.max(0)]], atol=0.02)
    np.testing.assert_allclose(example.corners_of("cat"), [CORNERS], atol=0.02)


def test_a_turned_circle_keeps_its_box(read):
    data = read(cvat('<ellipse label="cat" cx="50" cy="40" rx="20" ry="20" rotation="45"/>'))
    assert data.examples[0].boxes.tolist() == [[30, 20, 70, 60]] and not data.has_angles("cat")


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        (coco(segmentation=[FLAT[:4]]), "annotations[0]: the outline has fewer than three points"),
        (coco(segmentation=[[41, 21, 60, 35, 79, 49]]), "annotations[0]: the outline has no area"),
        (coco(segmentation=[FLAT[:7]]), "annotations[0]: the outline is not a list of x, y pairs"),
        (coco(segmentation=[[x / 99 for x in FLAT]]), "the outline does not fit its box"),
        (coco(segmentation={"size": [70, 120], "counts": [9, -1]}), "mask is empty or damaged"),
        (cvat(polygon(CORNERS[[0, 2, 1, 3]])), "shape 1: the outline crosses itself"),
        ({"a.txt": f"{text(CORNERS[[0, 2, 1, 3]])} cat"}, "a.txt:1: the outline crosses itself"),
    ],
)
def test_a_broken_outline_is_reported_and_its_box_is_used(read, files, fault):
    (example,) = data = read(files)
    (problem,) = data.problems
    assert fault in problem and example.outlines == (None,) and data.counts() == {"cat": 1}
    np.testing.assert_allclose(example.boxes, [BOUNDS], atol=0.02)


def test_two_objects_may_share_an_upright_box(read):
    crossed = cvat(*(f'<box label="cat" {BOX} rotation="{angle}"/>' for angle in (30, 150)))
    assert read(crossed).examples[0].rectangles[:, 4].round().tolist() == [30, -30]


def test_an_angle_of_unknown_meaning_is_not_guessed(read, tmp_path):
    with pytest.raises(DataError, match=r"five numbers could .* radians .* degrees"):
        read(coco(bbox=[40, 30, 40, 10, 0.5]))
    (tmp_path / "labels.json").unlink()
    data = read({"a.csv": "file,class,x,y,w,h,angle\na.png,cat,40,30,40,10,30"})
    assert "angles are not used" in data.problems[0] and not data.has_angles("cat")


def run_lengths(pixels):
    changes = np.flatnonzero(np.diff(pixels, prepend=0))
    return np.diff([0, *changes, len(pixels)]).tolist()


@pytest.mark.parametrize("form", ["coco", "coco packed", "cvat", "labelme"])
def test_a_masks_outline_is_the_hull_of_its_pixels(read, form):
    rng = np.random.default_rng(0)
    for _ in range(15):
        mask = np.zeros((HEIGHT, WIDTH), np.uint8)
        cv2.fillPoly(mask, [rng.integers(-30, 140, (5, 2))], 1)
        mask[30:33, 50:53] = 1
        x, y, width, height = box = cv2.boundingRect(mask)
        cut = mask[y : y + height, x : x + width]
        if form == "cvat":
            runs = str(run_lengths(cut.ravel()))[1:-1]
            place = f'left="{x}" top="{y}" width="{width}" height="{height}"'
            files = cvat(f'<mask label="cat" rle="{runs}" {place}/>')
        elif form == "labelme":
            picture = base64.b64encode(cv2.imencode(".png", cut)[1]).decode()
            points = [[x, y], [x + width - 1, y + height - 1]]
            files = labelme({"shape_type": "mask", "points": points, "mask": picture})
        else:
            packed = coco_masks.encode(np.asfortranarray(mask))["counts"].decode()
            counts = run_lengths(mask.T.ravel()) if form == "coco" else packed
            files = coco(bbox=box, segmentation={"size": [HEIGHT, WIDTH], "counts": counts})
        (example,) = read(files)
        corners = np.argwhere(mask)[:, None, ::-1] + [[0, 0], [1, 0], [0, 1], [1, 1]]
        hull = cv2.convexHull(corners.reshape(-1, 2).astype(np.int32))[:, 0]
        assert sorted(example.outlines[0].tolist()) == sorted(hull.tolist())
        assert example.boxes.tolist() == [[x, y, x + width, y + height]]
