"""YOLO text files."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import attrs

from brfkit.plugin import (
    Collector,
    DataError,
    Dataset,
    Label,
    Reader,
    choose_split,
    files_in,
    folded_name,
    folders_in,
    images_in,
    list_images,
    number,
    read_lines,
    sub_folder,
)
from brfkit.readers.signatures import head
from brfkit.readers.yolo_config import Classes, class_files, data_yamls, read_classes, read_splits

_ROW = re.compile(r"\s*\d+(\.0*)?([ \t,]+-?[01]?[.,]?\d+(e-\d+)?){4}")
_CVAT_FOLDER = re.compile(r"obj_\w+_data")


@attrs.frozen
class Yolo(Reader):
    """YOLO: a text file for each image, with data.yaml or classes.txt. Polygons become boxes."""

    name = "yolo"

    def recognises(self, path: Path) -> bool:
        if data_yamls(path):
            return True
        if path.is_file() and not class_files(path):
            return False
        label_file = _label_finder()
        folders = _image_folders(path).values()
        images = (image for folder in folders for image in images_in(folder))
        files = list(filter(None, map(label_file, images)))
        return bool(files and class_files(path)) or any(_ROW.match(head(file)) for file in files)

    def read(self, path: Path, split: str | None) -> Dataset:
        classes: Classes | None
        if configs := data_yamls(path):
            source = _only(configs)
            places, classes = _configured(source, split), read_classes(source)
        else:
            source, folders = path, _image_folders(path)
            places = [folders[choose_split(folders, split, path)]]
            classes = _classes_near(path, places[0])
        lists = [place.parent for place in places if place.is_file()]
        collector = Collector(source, *lists, source if source.is_dir() else source.parent)
        collector.label_files += [*places, classes.source] if classes else places
        if classes is None:
            collector.problems.append(
                f"{path} has no data.yaml or classes.txt, so classes are named by their numbers."
            )
        label_file = _label_finder()
        for place, name in _images(places):
            if image := collector.locate(name, place):
                if file := label_file(image[0]):
                    collector.label_files.append(file)
                    rows = read_lines(file)
                    collector.add(image, [_label(*row, image[1], classes) for row in rows])
                else:
                    collector.add_unlabelled(name, place)
        for folder in filter(Path.is_dir, places):
            for file in _orphans(folder, label_file):
                collector.problems.append(f"{file}: its image was not found. It is left out.")
        return collector.dataset(complete=False)


def _configured(config: Path, split: str | None) -> list[Path]:
    splits = read_splits(config)
    if split is None:
        # Exports list splits that they lack, and small sets give one folder for every split.
        distinct = {tuple(found.values()): name for name, found in reversed(splits.items())}
        present = [name for places, name in reversed(distinct.items()) if any(places)]
        splits = {name: splits[name] for name in present or list(splits)[:1]}
    if not splits:
        raise DataError(f"{config} names no images. Add a line such as train: images/train.")
    name = choose_split(splits, split, config)
    for entry, place in splits[name].items():
        if place is None:
            raise DataError(f"{config}: {name} is at {entry!r}, which was not found. Correct it.")
    return list(filter(None, splits[name].values()))


def _image_folders(path: Path) -> dict[str, Path]:
    """The images of a data set without a data.yaml, by split."""
    folder = path.parent if path.is_file() else path
    root = folder.parent if folder.name.lower() == "labels" else folder
    if exported := [inner for inner in folders_in(root) if _CVAT_FOLDER.fullmatch(inner.name)]:
        return {inner.name: inner for inner in exported}
    images = sub_folder(root, "images")
    if images is None or images_in(images):
        return {root.name: images or folder}
    return {inner.name: inner for inner in folders_in(images)}


def _classes_near(path: Path, images: Path) -> Classes | None:
    places = [path, images, _label_folder(images) or images, *path.parents[:2]]
    files: list[Path] = next(filter(None, map(class_files, places)), [])
    # Labelling tools keep a copy of the list among the labels.
    distinct = {tuple(read_classes(file).names.items()): file for file in files}
    return read_classes(_only(list(distinct.values()))) if files else None


def _only(files: list[Path]) -> Path:
    if len(files) > 1:
        raise DataError(f"Both {files[0]} and {files[1]} name the classes. Give the one to read.")
    return files[0]


def _images(places: list[Path]) -> Iterable[tuple[str, str]]:
    """Each image's name, after the place that names it."""
    for place in places:
        if place.is_dir():
            yield from ((str(place), str(image.absolute())) for image in list_images(place))
        else:
            yield from read_lines(place)


def _label_folder(images: Path) -> Path | None:
    """The same path with its last images folder changed to labels."""
    for folder in (images, *images.parents):
        if folder.name.lower() in ("images", "jpegimages"):
            labels = sub_folder(folder.parent, "labels")
            return labels and labels / images.relative_to(folder)
    return None


def _label_finder() -> Callable[[Path], Path | None]:
    """Gives an image's label file, listing each folder once."""

    @cache
    def by_stem(images: Path) -> dict[str, Path]:
        folders = filter(None, (images, _label_folder(images)))
        files = [file for folder in folders for file in files_in(folder, ".txt")]
        return {folded_name(file.stem): file for file in files} | {
            file.stem: file for file in files
        }

    def label_file(image: Path) -> Path | None:
        files = by_stem(image.parent)
        return files.get(image.stem) or files.get(folded_name(image.stem))

    return label_file


def _orphans(images: Path, label_file: Callable[[Path], Path | None]) -> list[Path]:
    """The label files of a folder of images that belong to none of them."""
    used = set(map(label_file, images_in(images)))
    files = files_in(_label_folder(images) or images, ".txt")
    return [file for file in files if file not in used and _ROW.match(head(file))]


def _label(place: str, line: str, size: tuple[int, int], classes: Classes | None) -> Label:
    fields = line.split() if len(line.split()) > 1 else line.split(",")
    # Fractions have no thousands, so a comma inside one is a decimal mark.
    index, *values = (number(field.rstrip(",").replace(",", "."), place) for field in fields)
    if index < 0 or index % 1 or (classes and int(index) not in classes.names):
        known = f"one of the {len(classes.names)} in {classes.source}" if classes else "a number"
        raise DataError(f"{place}: the class {index:g} is not {known}, counting from 0.")
    if classes and classes.has_keypoints:
        values = values[:4]
    is_tracked = len(values) == 6 and fields[-1].isdigit() and values[-1] > 0
    if len(values) < 4 or len(values) % 2 or is_tracked:
        raise DataError(
            f"{place}: expected a class and then a box or a polygon, got {len(fields)} values. "
            "Remove any confidence or track id; key points need kpt_shape in data.yaml."
        )
    if not all(-1 < value < 2 for value in values):
        raise DataError(f"{place}: YOLO coordinates are fractions of the image, from 0 to 1.")
    if len(values) == 4:
        x, y, width, height = values
        values = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    # Fractions are written to six places, so anything below a hundredth of a pixel is noise.
    points = [round(value * size[1 - position % 2], 2) for position, value in enumerate(values)]
    return Label.around(classes.names[int(index)] if classes else str(int(index)), points, place)
