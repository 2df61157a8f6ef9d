"""Reading a YOLO data set."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from brfkit.plugin import (
    Collector,
    DataError,
    Dataset,
    Example,
    Writer,
    choose_split,
    existing_path,
    files_in,
    folders_in,
    images_in,
    list_images,
    read_lines,
    saved_image_folders,
    saved_images,
    sub_folder,
    usual_splits_in,
    written_path,
)
from brfkit.readers.yolo.config import (
    Classes,
    class_files,
    classes_in,
    only_file,
    read_classes,
    read_splits,
    settings_files,
)
from brfkit.readers.yolo.layout import (
    image_folders,
    image_lists,
    label_finder,
    label_folder,
    orphans,
)
from brfkit.readers.yolo.rows import have_keypoints, label_of, read_rows, starts_with_a_row
from brfkit.readers.yolo.writing import yolo_files

_Pair = tuple[tuple[Path, tuple[int, int]], Path]
"""An image with its size, and its label file."""


@attrs.frozen
class Yolo(Writer):
    """YOLO and Darknet: a text file for each image, of boxes, oriented boxes or polygons."""

    name = "yolo"
    reserved_stems = ("classes",)

    def recognises(self, path: Path) -> bool:
        if settings_files(path):
            return path.is_file() or not _holds_dota_instead(path)
        if image_lists(path) or _saved_apart(path):
            return True
        if path.is_file() and not class_files(path):
            return False
        images = (image for folder in image_folders(path).values() for image in images_in(folder))
        files = list(filter(None, map(label_finder(), images)))
        return bool(files and class_files(path)) or any(map(starts_with_a_row, files))

    def read(self, path: Path, split: str | None) -> Dataset:
        classes: Classes | None
        if settings := settings_files(path):
            source = only_file(settings)
            places, classes = _configured(source, split), read_classes(source)
        elif saved := _saved_apart(path):
            collector = Collector(path)
            pairs = list(_saved_pairs(saved, path, split, collector))
            return _dataset(pairs, classes_in(path, *path.parents[:2]), collector)
        else:
            source, splits = path, _splits(path, split)
            places = [splits[choose_split(splits, split, path)]]
            labels = label_folder(places[0]) or places[0]
            classes = classes_in(path, places[0], labels, *path.parents[:2])
        lists = [place.parent for place in places if place.is_file()]
        collector = Collector(source, *lists, source if source.is_dir() else source.parent)
        collector.label_files += places
        return _dataset(list(_pairs(places, collector)), classes, collector)

    def write(
        self, examples: Mapping[str, Example], labels: Sequence[str], folder: Path
    ) -> dict[str, bytes]:
        return yolo_files(examples, labels, folder)


def _dataset(pairs: list[_Pair], classes: Classes | None, collector: Collector) -> Dataset:
    collector.label_files += [file for _, file in pairs]
    if classes:
        collector.label_files.append(classes.source)
    else:
        collector.problems.append(
            f"{collector.source} has no data.yaml or classes.txt, so classes are named by their "
            "numbers."
        )
    files = [(image, read_rows(file, classes)) for image, file in pairs]
    every_row = [row for _, rows in files for row in rows]
    keypoints = have_keypoints(every_row, classes)
    # CVAT adds a track's id to its boxes, and always writes a data.yaml.
    tracked = [row for row in every_row if row.has_track_id] if classes and classes.is_yaml else []
    if tracked:
        collector.problems.append(
            f"{tracked[0].place}: the whole number after the box is taken for a track id, and is "
            "not used."
        )
    for image, rows in files:
        _, size = image
        labels = [
            label_of(row, size, box_only=keypoints or bool(tracked and row.has_track_id))
            for row in rows
        ]
        collector.add(image, labels)
    return collector.dataset(complete=False)


def _holds_dota_instead(folder: Path) -> bool:
    """Roboflow writes a data.yaml beside DOTA's labels too."""
    places = [folder, *folders_in(folder)]
    kinds = {name for name in ("labels", "labeltxt") for each in places if sub_folder(each, name)}
    return kinds == {"labeltxt"}


def _configured(settings: Path, split: str | None) -> list[Path]:
    """The folders and lists of images that a file of settings gives for a split."""
    splits = read_splits(settings)
    if split is None:
        # Exports list splits that they lack, and small sets give one folder for every split.
        distinct = {tuple(found.values()): name for name, found in reversed(splits.items())}
        present = [name for places, name in reversed(distinct.items()) if any(places)]
        splits = {name: splits[name] for name in present or list(splits)[:1]}
    if not splits:
        raise DataError(f"{settings} names no images. Add a line such as train: images/train.")
    name = choose_split(splits, split, settings)
    for entry, place in splits[name].items():
        if place is None:
            raise DataError(f"{settings}: {name} is at {entry!r}, which was not found. Correct it.")
    return list(filter(None, splits[name].values()))


def _splits(path: Path, split: str | None) -> dict[str, Path]:
    """The folder or list of images for each split, in a data set that has no file of settings.

    Lists are used if the folders hold no images. If all the images are in one folder, lists are
    also used if there are several, or if a split was asked for.
    """
    folders, lists = image_folders(path), image_lists(path)
    has_images = any(map(images_in, folders.values()))
    if lists and (path.is_file() or not has_images):
        return lists
    return lists if len(folders) == 1 and (len(lists) > 1 or (lists and split)) else folders


def _pairs(places: list[Path], collector: Collector) -> Iterator[_Pair]:
    label_file = label_finder()
    for place in places:
        for where, name in _images(place):
            if image := collector.locate(name, where):
                if file := label_file(image.path):
                    yield image, file
                else:
                    collector.add_unlabelled(name, where)
        for file in orphans(place, label_file) if place.is_dir() else []:
            collector.problems.append(f"{file}: its image was not found. It is left out.")


def _images(place: Path) -> Iterator[tuple[str, str]]:
    """(place for messages, path) of each image in a folder or a list."""
    if place.is_dir():
        yield from ((str(place), str(image.absolute())) for image in list_images(place))
        return
    for where, name in read_lines(place):
        # Darknet's paths start at its own folder, which is the one above the list's.
        folders = place.parent, place.parent.parent
        found = filter(None, (existing_path(folder, written_path(name)) for folder in folders))
        yield where, str(next(found, name))


def _saved_apart(folder: Path) -> dict[Path, Path]:
    """The image of each label file that brfkit saved here, unless the images are here too."""
    files = {Path(f"{stem}.txt"): image for stem, image in saved_images(folder).items()}
    is_apart = any(map(Path.is_file, files)) and not images_in(folder)
    return files if is_apart and not sub_folder(folder, "images") else {}


def _saved_pairs(
    saved: dict[Path, Path], top: Path, split: str | None, collector: Collector
) -> Iterator[_Pair]:
    """The labels that brfkit saved in `top`, and any added there. Sub-folders may be splits."""
    stores = saved_image_folders(top)
    parts = {folder: (*folder.relative_to(top).parts, ".")[0] for folder in stores}
    if split or any(map(usual_splits_in, parts.values())):
        chosen = choose_split(sorted(set(parts.values())), split, top)
        stores = {folder: own for folder, own in stores.items() if parts[folder] == chosen}
    for folder, own in stores.items():
        collector.look_in(folder, *own)
        for file in files_in(folder, ".txt"):
            if file in saved or starts_with_a_row(file):
                name = str(saved.get(file, file.stem))
                if image := collector.locate(name, str(file)):
                    yield image, file
