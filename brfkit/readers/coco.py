"""COCO JSON."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import attrs

from brfkit.datasets.documents import files_in, read_json
from brfkit.plugin import Collector, DataError, Dataset, Label, Reader, is_true, number
from brfkit.readers.splits import choose_file


@attrs.frozen
class Coco(Reader):
    """COCO JSON, with images beside it or in a nearby folder. Crowds are ignore regions."""

    name = "coco"

    def recognises(self, path: Path) -> bool:
        return bool(_label_files(path))

    def read(self, path: Path, split: str | None) -> Dataset:
        file = choose_file(_label_files(path), path, split)
        try:
            return _read(file, read_json(file))
        except (KeyError, TypeError, AttributeError) as error:
            cause = f"an entry lacks {error}" if isinstance(error, KeyError) else str(error)
            raise DataError(f"{file} does not follow the COCO format: {cause}.") from None


def _label_files(path: Path) -> list[Path]:
    def is_coco(file: Path) -> bool:
        content = read_json(file)
        return isinstance(content, dict) and "images" in content

    return [file for file in files_in(path, ".json") if is_coco(file)]


def _read(file: Path, content: dict[str, Any]) -> Dataset:
    if "annotations" not in content:
        raise DataError(f"{file} lists images but has no 'annotations', so nothing is labelled.")
    # Ids are opaque, and some tools write 2 in one place and "2" in another.
    names = {str(category["id"]): str(category["name"]) for category in content["categories"]}
    image_ids = {str(image["id"]) for image in content["images"]}
    if len(image_ids) < len(content["images"]):
        raise DataError(
            f"{file} gives two images the same id, so their boxes cannot be told apart."
        )
    beside = [file.parent.parent] if "annotation" in file.parent.name.lower() else []
    collector = Collector(file, file.parent, *beside)

    labels = defaultdict(list)
    for index, entry in enumerate(content["annotations"]):
        place = f"{file}: annotations[{index}]"
        category, image_id = str(entry["category_id"]), str(entry["image_id"])
        if category not in names:
            raise DataError(f"{place}: category_id {category} is not among the categories.")
        if image_id not in image_ids:
            collector.problems.append(f"{place}: no image has the id {image_id}. It is left out.")
        if not isinstance(entry.get("bbox"), list) or len(entry["bbox"]) != 4:
            raise DataError(f"{place}: bbox should be [x, y, width, height].")
        x, y, width, height = (number(value, place) for value in entry["bbox"])
        ignored = is_true(entry.get("iscrowd")) or is_true(entry.get("ignore"))
        labels[image_id].append(
            Label(names[category], (x, y, x + width, y + height), place, ignored)
        )
    for index, image in enumerate(content["images"]):
        located = collector.locate(str(image["file_name"]), f"{file}: images[{index}]")
        collector.add(located, labels[str(image["id"])])
    return collector.dataset()
