"""One small set of labels, and a writer of it for each format."""

import json
from urllib.parse import quote

from PIL import ExifTags, Image

WIDTH, HEIGHT = 120, 70
LABELS = {
    "a.png": [("cat", 10, 20, 41, 50), ("dog", 50.5, 5, 110, 65.25)],
    "b é.png": [("dog", 0, 0, 120, 70)],
    "empty.png": [],
}
CLASSES = ["dog", "cat"]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")
    return path


def write_image(path, size=(WIDTH, HEIGHT), orientation=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    if orientation:
        exif[ExifTags.Base.Orientation] = orientation
    Image.new("L", size).save(path, **({"exif": exif} if orientation else {}))
    return path


def stem(name):
    return name.rpartition(".")[0]


def contents(data):
    """A data set in the form of LABELS."""
    return {
        example.image.name: [
            (label, *box) for label, box in zip(example.labels, example.boxes.tolist(), strict=True)
        ]
        for example in data
    }


def coco_content(labels):
    return {
        "images": [
            {"id": index, "file_name": name, "width": WIDTH, "height": HEIGHT}
            for index, name in enumerate(labels)
        ],
        "annotations": [
            {
                "image_id": index,
                "category_id": CLASSES.index(label),
                "bbox": [x1, y1, x2 - x1, y2 - y1],
            }
            for index, boxes in enumerate(labels.values())
            for label, x1, y1, x2, y2 in boxes
        ],
        "categories": [{"id": index, "name": name} for index, name in enumerate(CLASSES)],
    }


def coco(folder, labels, name="labels.json"):
    return write(folder / name, json.dumps(coco_content(labels), indent=1))


def voc(folder, labels):
    files = []
    for name, boxes in labels.items():
        objects = "".join(
            f"<object><name>{label}</name><difficult>0</difficult><bndbox><xmin>{x1}</xmin>"
            f"<ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object>\n"
            for label, x1, y1, x2, y2 in boxes
        )
        size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
        text = f"<annotation>\n<filename>{name}</filename>\n{size}\n{objects}</annotation>\n"
        files.append(write(folder / f"{stem(name)}.xml", text))
    return files[0]


def yolo_rows(folder, labels):
    files = []
    for name, boxes in labels.items():
        rows = "".join(
            f"{CLASSES.index(label)} {(x1 + x2) / 2 / WIDTH:f} {(y1 + y2) / 2 / HEIGHT:f} "
            f"{(x2 - x1) / WIDTH:f} {(y2 - y1) / HEIGHT:f}\n"
            for label, x1, y1, x2, y2 in boxes
        )
        files.append(write(folder / f"{stem(name)}.txt", rows))
    return files[0]


def yolo(folder, labels):
    write(folder / "classes.txt", "\n".join(CLASSES) + "\n")
    return yolo_rows(folder, labels)


def yolo_yaml(folder, labels):
    yolo_rows(folder, labels)
    return write(folder / "data.yaml", "train: .\nnc: 2\nnames:\n  0: dog\n  1: cat\n")


def imglab(folder, labels):
    images = "".join(
        f"<image file='{name}'>\n"
        + "".join(
            f"<box top='{y1}' left='{x1}' width='{x2 - x1}' height='{y2 - y1}'>"
            f"<label>{label}</label></box>\n"
            for label, x1, y1, x2, y2 in boxes
        )
        + "</image>\n"
        for name, boxes in labels.items()
    )
    return write(folder / "labels.xml", f"<dataset>\n<images>\n{images}</images>\n</dataset>\n")


def opencv(folder, labels):
    write(folder / "bg.txt", "".join(f"{name}\n" for name, boxes in labels.items() if not boxes))
    lines = [
        f"{name} {len(boxes)}"
        + "".join(f" {x1} {y1} {x2 - x1} {y2 - y1}" for _, x1, y1, x2, y2 in boxes)
        for name, boxes in labels.items()
        if boxes
    ]
    return write(folder / "info.dat", "\n".join(lines) + "\n")


def csv(folder, labels):
    rows = [
        ",".join(map(str, (name, WIDTH, HEIGHT, *box)))
        for name, boxes in labels.items()
        for box in boxes or [[""] * 5]
    ]
    header = "filename,width,height,class,xmin,ymin,xmax,ymax"
    return write(folder / "labels.csv", "\n".join([header, *rows]) + "\n")


def retinanet(folder, labels):
    write(folder / "classes.csv", "dog,0\ncat,1\n")
    rows = [
        ",".join(map(str, (name, *corners, label)))
        for name, boxes in labels.items()
        for label, *corners in boxes or [[""] * 5]
    ]
    return write(folder / "labels.csv", "\n".join(rows) + "\n")


def labelme(folder, labels):
    files = []
    for name, boxes in labels.items():
        shapes = [
            {"label": label, "points": [[x2, y1], [x1, y2]], "shape_type": "rectangle"}
            for label, x1, y1, x2, y2 in boxes
        ]
        content = {"shapes": shapes, "imagePath": name, "imageWidth": WIDTH, "imageHeight": HEIGHT}
        files.append(write(folder / f"{stem(name)}.json", json.dumps(content, indent=1)))
    return files[0]


def cvat(folder, labels):
    images = "".join(
        f'<image name="{name}" width="{WIDTH}" height="{HEIGHT}">\n'
        + "".join(
            f'<box label="{label}" xtl="{x1}" ytl="{y1}" xbr="{x2}" ybr="{y2}"/>\n'
            for label, x1, y1, x2, y2 in boxes
        )
        + "</image>\n"
        for name, boxes in labels.items()
    )
    text = f"<annotations>\n<version>1.1</version>\n{images}</annotations>\n"
    return write(folder / "annotations.xml", text)


def dota(folder, labels):
    files = []
    for name, boxes in labels.items():
        rows = [
            f"{x1} {y1} {x2} {y1} {x2} {y2} {x1} {y2} {label} 0\n"
            for label, x1, y1, x2, y2 in boxes
        ]
        files.append(write(folder / "labelTxt" / f"{stem(name)}.txt", "".join(rows)))
    return files[0]


def label_studio_task(image, *results, **annotation):
    size = {"original_width": WIDTH, "original_height": HEIGHT, "image_rotation": 0}
    result = [{"id": f"r{i}", **size, "value": value} for i, value in enumerate(results)]
    annotations = [{"id": 1, "result": result, "was_cancelled": False, **annotation}]
    return {"id": 1, "annotations": annotations, "data": {"image": image}, "predictions": []}


def percentages(label, x1, y1, x2, y2, rotation=0):
    across, down = 100 / WIDTH, 100 / HEIGHT
    box = {
        "x": x1 * across,
        "y": y1 * down,
        "width": (x2 - x1) * across,
        "height": (y2 - y1) * down,
    }
    return {**box, "rotation": rotation, "rectanglelabels": [label]}


def label_studio(folder, labels):
    tasks = [
        label_studio_task(f"/data/local-files/?d={quote(name)}", *(percentages(*b) for b in boxes))
        for name, boxes in labels.items()
    ]
    return write(folder / "project-1-at-2025.json", json.dumps(tasks, indent=1))


def edge_impulse_boxes(boxes):
    return [
        {"label": label, "x": x1, "y": y1, "width": x2 - x1, "height": y2 - y1}
        for label, x1, y1, x2, y2 in boxes
    ]


def edge_impulse(folder, labels):
    boxes = {name: edge_impulse_boxes(own) for name, own in labels.items()}
    content = {"version": 1, "type": "bounding-box-labels", "boundingBoxes": boxes}
    return write(folder / "bounding_boxes.labels", json.dumps(content, indent=1))


def createml_entry(name, boxes):
    annotations = [
        {
            "label": label,
            "coordinates": {
                "x": (x1 + x2) / 2,
                "y": (y1 + y2) / 2,
                "width": x2 - x1,
                "height": y2 - y1,
            },
        }
        for label, x1, y1, x2, y2 in boxes
    ]
    return {"image": name, "annotations": annotations}


def createml(folder, labels):
    entries = [createml_entry(*each) for each in labels.items()]
    return write(folder / "_annotations.createml.json", json.dumps(entries, indent=1))


def labelimg_json(folder, labels):
    files = [
        write(folder / f"{stem(name)}.json", json.dumps([createml_entry(name, boxes)]))
        for name, boxes in labels.items()
    ]
    return files[0]


def keras_yolo(folder, labels):
    write(folder / "_classes.txt", "\n".join(CLASSES) + "\n")
    lines = [
        " ".join([name, *(",".join(map(str, (*box, CLASSES.index(label)))) for label, *box in own)])
        for name, own in labels.items()
    ]
    return write(folder / "_annotations.txt", "\n".join(lines))


WRITERS = [
    *(coco, voc, yolo, yolo_yaml, imglab, opencv, csv, retinanet, labelme, cvat),
    *(dota, label_studio, edge_impulse, createml, labelimg_json, keras_yolo),
]


def write_set(writer, folder, labels=LABELS):
    """Images with their labels beside them. Gives the file that holds the first image's boxes."""
    for name in labels:
        write_image(folder / name)
    return writer(folder, labels)


def expected(writer, labels=LABELS):
    """OpenCV's format has no classes."""
    if writer is not opencv:
        return labels
    return {name: [("object", *box[1:]) for box in boxes] for name, boxes in labels.items()}
