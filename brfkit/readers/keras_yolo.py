"""The text file of keras-yolo3, which Roboflow exports as "YOLO v3 Keras" and "YOLO v4 PyTorch"."""

import re
from pathlib import Path

import attrs

from brfkit.plugin import Collector, DataError, FilePerSplit, Label, files_in, number, read_lines
from brfkit.readers.signatures import end_of_image_path, head
from brfkit.readers.yolo.config import Classes, class_of, read_classes

_BOX = re.compile(r'\.\w+"?[ \t]+(-?[\d.]+,){4}\d+(\s|$)')


@attrs.frozen
class KerasYolo(FilePerSplit):
    """Keras YOLO: a line for each image, with x1,y1,x2,y2,class for each box, and _classes.txt."""

    name = "keras-yolo"
    suffixes = (".txt",)

    def fits(self, file: Path) -> bool:
        start = head(file).lstrip()
        return bool(_BOX.search(start) and end_of_image_path(start.partition("\n")[0] + " "))

    def collect(self, file: Path, collector: Collector) -> None:
        lists = [each for each in files_in(file.parent, ".txt") if "classes" in each.stem.lower()]
        classes = read_classes(lists[0]) if len(lists) == 1 else None
        if classes:
            collector.label_files.append(classes.source)
        else:
            collector.problems.append(
                f"{file} has no _classes.txt beside it, or several lists of classes, so classes "
                "are named by their numbers."
            )
        for place, line in read_lines(file):
            if not (end := end_of_image_path(f"{line} ")):
                raise DataError(f"{place}: expected an image, then x1,y1,x2,y2,class for each box.")
            labels = [_label(box, classes, place) for box in line[end.end() :].split()]
            collector.add(collector.locate(line[: end.end()].strip(), place), labels)


def _label(box: str, classes: Classes | None, place: str) -> Label:
    if box.count(",") != 4:
        raise DataError(f"{place}: expected x1,y1,x2,y2,class, got {box!r}.")
    x1, y1, x2, y2, index = (number(value, place) for value in box.split(","))
    return Label(class_of(index, classes, place), (x1, y1, x2, y2), place)
