"""What readers need."""

from brfkit.datasets.collector import Collector
from brfkit.datasets.dataset import Dataset, Example
from brfkit.datasets.documents import (
    expecting,
    parse_xml,
    read_json,
    read_lines,
    read_xml,
    read_yaml,
    split_lines,
)
from brfkit.datasets.file_readers import FilePerImage, FilePerSplit
from brfkit.datasets.finder import image_names
from brfkit.datasets.labels import Label, ambiguous_number, class_name, is_true, number
from brfkit.datasets.layout import (
    existing_path,
    files_in,
    folders_in,
    images_in,
    is_image_name,
    relative_path,
    sub_folder,
    written_path,
)
from brfkit.datasets.names import folded_name, name_before_upload
from brfkit.datasets.reader import Reader, Writer
from brfkit.datasets.record import saved_image_folders, saved_images
from brfkit.datasets.splits import choose_split, usual_splits_in
from brfkit.media.images import list_images
from brfkit.support.files import read_bytes, read_text
from brfkit.support.outlines import convex_hull

__all__ = [
    "Collector",
    "Dataset",
    "Example",
    "FilePerImage",
    "FilePerSplit",
    "Label",
    "Reader",
    "Writer",
    "ambiguous_number",
    "choose_split",
    "class_name",
    "convex_hull",
    "existing_path",
    "expecting",
    "files_in",
    "folded_name",
    "folders_in",
    "image_names",
    "images_in",
    "is_image_name",
    "is_true",
    "list_images",
    "name_before_upload",
    "number",
    "parse_xml",
    "read_bytes",
    "read_json",
    "read_lines",
    "read_text",
    "read_xml",
    "read_yaml",
    "relative_path",
    "saved_image_folders",
    "saved_images",
    "split_lines",
    "sub_folder",
    "usual_splits_in",
    "written_path",
]
