"""Pascal VOC XML."""

from pathlib import Path
from xml.etree.ElementTree import Element

import attrs

from brfkit.datasets.documents import child, files_in, read_xml
from brfkit.files import read_text
from brfkit.images import is_image_file
from brfkit.plugin import Collector, DataError, Dataset, Label, Reader, is_true, number, suggest


@attrs.frozen
class Voc(Reader):
    """Pascal VOC: an XML file for each image, and split lists. Difficult boxes are ignored."""

    name = "voc"

    def recognises(self, path: Path) -> bool:
        files = files_in(child(path, "Annotations") or path, ".xml")
        return any(read_xml(file).tag == "annotation" for file in files[:3])

    def read(self, path: Path, split: str | None) -> Dataset:
        source = child(path, "Annotations") or path
        folder = source if source.is_dir() else source.parent
        root = folder.parent if folder.name.lower() == "annotations" else folder
        collector = Collector(path, child(root, "JPEGImages") or root, root)
        files = files_in(source, ".xml")
        if split is not None:
            files = _listed(files, root, split, collector)
        for file in files:
            annotation = read_xml(file)
            if annotation.tag != "annotation":
                collector.problems.append(f"{file} is not a VOC annotation. It is left out.")
                continue
            # The name inside goes stale when files are renamed, so the file's own comes first.
            names = [file.stem, annotation.findtext("filename") or file.stem]
            collector.add(collector.locate(names, str(file)), _labels(annotation, file))
        return collector.dataset()


def _listed(files: list[Path], root: Path, split: str, collector: Collector) -> list[Path]:
    folder = child(root, "ImageSets", "Main") or child(root, "ImageSets")
    lists = {file.stem.casefold(): file for file in (files_in(folder, ".txt") if folder else [])}
    if split.casefold() not in lists:
        hint = suggest(split, lists) if lists else "It has no lists in ImageSets/Main."
        raise DataError(f"{root} has no split {split!r}. {hint}")
    listing = lists[split.casefold()]
    by_stem = {file.stem: file for file in files}
    by_folded = {stem.casefold(): file for stem, file in by_stem.items()}
    chosen = {}
    for line_number, line in enumerate(read_text(listing).splitlines(), 1):
        entry = Path(line.strip().strip('"').replace("\\", "/"))
        if not entry.name:
            continue
        stem = entry.stem if is_image_file(entry) or entry.suffix.lower() == ".xml" else entry.name
        # The lists of single classes add a flag after the name.
        stems = stem, stem.rsplit(maxsplit=1)[0]
        found = [file for s in stems if (file := by_stem.get(s) or by_folded.get(s.casefold()))]
        if found:
            chosen[found[0]] = True
        else:
            collector.problems.append(f"{listing}:{line_number}: there is no {stem}.xml.")
    return list(chosen)


def _labels(annotation: Element, file: Path) -> list[Label]:
    # Only the original challenge counts pixels from 1.
    origin = 1 if "voc20" in annotation.findtext("source/database", "").lower() else 0
    labels = []
    for index, entry in enumerate(annotation.findall("object"), 1):
        place = f"{file}: object {index}"
        name = entry.findtext("name", "").strip()
        if not name:
            raise DataError(f"{place} has no <name>.")
        x1, y1, x2, y2 = (
            number(entry.findtext(f"bndbox/{edge}", ""), f"{place}, {edge}")
            for edge in ("xmin", "ymin", "xmax", "ymax")
        )
        corners = x1 - origin, y1 - origin, x2, y2
        labels.append(Label(name, corners, place, is_true(entry.findtext("difficult"))))
    return labels
