"""The label files that `detect --save-labels` writes, for a labelling tool to correct."""

from collections.abc import Sequence
from pathlib import Path

from brfkit.cli import console
from brfkit.datasets.example import Example
from brfkit.datasets.writing import label_formats, save_labels
from brfkit.errors import SpecError, suggest
from brfkit.runtime.streaming import FrameDetections
from brfkit.support.files import check_writable


class LabelSaver:
    """Gathers the detections of single pictures. A video's frame has no file to label."""

    def __init__(self, folder: Path, format_name: str, labels: Sequence[str]) -> None:
        if format_name not in label_formats():
            hint = suggest(format_name, label_formats())
            raise SpecError(f"--label-format: labels cannot be saved as {format_name!r}. {hint}")
        check_writable(folder / "labels")
        self._folder, self._format, self._labels = folder, format_name, labels
        self._examples: list[Example] = []
        self._with_frames: set[str | None] = set()

    def add(self, found: FrameDetections) -> None:
        if found.index is None:
            height, width = found.image.shape[:2]
            outlines = [None] * len(found) if found.angles is None else list(found.corners)
            boxes = found.boxes.clip(0, [width, height] * 2)
            self._examples.append(
                Example(str(found.source), (height, width), boxes, found.labels, outlines=outlines)
            )
        elif found.source not in self._with_frames:
            self._with_frames.add(found.source)
            console.note(
                f"{found.source} gets no labels. Save its frames as single pictures first."
            )

    def save(self) -> None:
        if not self._examples:
            return
        saved = save_labels(self._examples, self._labels, self._folder, self._format)
        console.note(f"Wrote {len(saved.written)} label files to {self._folder}.")
        if saved.kept:
            console.note(
                f"Kept {len(saved.kept)} that others wrote or changed, such as {saved.kept[0]}."
            )
