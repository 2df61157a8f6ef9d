"""The labels of a folder: read from whatever it has, and saved as one LabelMe file per image."""

import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

from brfkit.datasets.collector import Collector, NoLabelsError, unlabelled_note
from brfkit.datasets.corrections import correction_folders
from brfkit.datasets.dataset import Dataset
from brfkit.datasets.documents import read_json
from brfkit.datasets.layout import CORRECTIONS, written_path
from brfkit.datasets.read import read_dataset
from brfkit.datasets.splits import usual_splits_in
from brfkit.errors import DataError, NoSuchSplitError, SeveralSplitsError
from brfkit.labelling.folder import ImageFolder
from brfkit.labelling.shapes import Edit, ImageLabels
from brfkit.media.images import image_size
from brfkit.readers.labelme import LabelMe
from brfkit.readers.writing import labelme_file
from brfkit.support.files import write_atomically


class SavedWork:
    """Every image's labels. Nothing is held here that is not on disk.

    held_out: the images of a validation or test split, from which nothing may learn.
    problems: what was wrong with the labels that the folder had.
    revision: rises with every change.
    """

    def __init__(self, folder: ImageFolder) -> None:
        self.folder = folder
        self.held_out: set[int] = set()
        self.problems: list[str] = []
        self.revision = 0
        self._labels: dict[int, ImageLabels] = {}
        self._counts = Counter[str]()
        # Each folder of saved labels, and the folder of images that it mirrors.
        self._label_folders: dict[Path, Path] = {}
        self._lock = threading.RLock()

    def load(self) -> None:
        root = self.folder.root
        self._label_folders = {root / CORRECTIONS: root} | correction_folders(root)
        indices = {str(path): index for index, path in enumerate(self.folder.paths)}
        splits = _splits(root)
        if splits and None not in splits:
            # Images with no labels yet are in no split, so their folders' names decide.
            folders = (name.rpartition("/")[0] for name in self.folder.names)
            self.held_out = {
                i for i, each in enumerate(folders) if usual_splits_in(each) - {"train"}
            }
        for split, data in splits.items():
            # That some images are not labelled yet is no news here.
            expected = (unlabelled_note(data.unlabelled),) if data.unlabelled else ()
            self.problems += [each for each in data.problems if not each.endswith(expected)]
            for example in data:
                if (index := indices.get(example.name)) is not None:
                    self._set(index, ImageLabels.of(example))
                    if split not in (None, "train"):
                        self.held_out.add(index)

    def __getitem__(self, index: int) -> ImageLabels:
        return self._labels.get(index, ImageLabels())

    def labelled(self) -> dict[int, ImageLabels]:
        """The images that have any labels, the most recently changed last."""
        with self._lock:
            return {index: own for index, own in self._labels.items() if not own.is_blank}

    def counts(self) -> dict[str, int]:
        """The objects of each class, in the order in which the classes first appeared."""
        with self._lock:
            return {label: count for label, count in self._counts.items() if count}

    def refresh(self, index: int) -> ImageLabels:
        """The labels as they are on disk now, where another program may have changed them."""
        with self._lock:
            if (file := self._file_of(index)).exists():
                collector = Collector(file)
                collector.look_in(self.folder.paths[index].parent, exact=True)
                LabelMe().collect(file, collector)
                (example,) = collector.dataset(complete=False, labels=self.counts())
                self._set(index, ImageLabels.of(example))
            return self[index]

    def save(self, index: int, edit: Edit) -> None:
        """Apply an edit. If this raises BrfkitError, the file is as it was."""
        with self._lock:
            image, file = self.folder.paths[index], self._file_of(index)
            example = self.refresh(index).edited(edit).example(image, image_size(image))
            write_atomically(file, labelme_file(example, file))
            self.refresh(index)

    def _set(self, index: int, labels: ImageLabels) -> None:
        with self._lock:
            if labels != self[index]:
                self._counts.subtract(self._labels.pop(index, ImageLabels()).counts())
                self._counts.update(labels.counts())
                self._labels[index] = labels
                self.revision += 1

    def _file_of(self, index: int) -> Path:
        """The image's file, wherever labelling a folder above or below has left it; or a new one.

        That is a.json for a.png, unless a.jpg has taken the name. Then it is a.png.json.
        """
        image = self.folder.paths[index]
        files = [
            (labels / image.relative_to(top)).with_name(f"{stem}.json")
            for labels, top in self._label_folders.items()
            if image.is_relative_to(top)
            for stem in (image.stem, image.name)
        ]
        usable = [file for file in files if file.exists() and _is_for(file, image)]
        usable += [file for file in files[:2] if not file.exists()]
        if not usable:
            raise DataError(f"{files[1]} holds the labels of another image. Move it away.")
        file = usable[0]
        home = next(each.parent for each in file.parents if each.name == CORRECTIONS)
        if not file.resolve().is_relative_to(home.resolve()):
            raise DataError(f"{file} leads out of the folder, so labels are not saved there.")
        return file


def _is_for(file: Path, image: Path) -> bool:
    content = read_json(file)
    written = content.get("imagePath") if isinstance(content, dict) else None
    return written_path(str(written)).name == image.name


def _splits(root: Path) -> dict[str | None, Dataset]:
    """The folder's labels: all under None, or else by split."""
    try:
        return {None: read_dataset(root)}
    except NoLabelsError:
        return {}
    except SeveralSplitsError:
        pass
    found: dict[str | None, Dataset] = {}
    for split in "train", "val", "test":
        with suppress(NoLabelsError, NoSuchSplitError):
            found[split] = read_dataset(root, split)
    if not found:
        raise DataError(f"{root} holds several data sets. Label the folder of one at a time.")
    return found
