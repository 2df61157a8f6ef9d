"""What in a folder is a picture or a video."""

from collections.abc import Callable
from pathlib import Path

from brfkit.errors import DataError
from brfkit.media.images import first_picture, is_image_file
from brfkit.media.stills import NotAnImageError
from brfkit.media.video import NotAVideoError, open_video
from brfkit.support.files import files_below

_VIDEO_SUFFIXES = "3gp asf avi flv h264 h265 hevc m2ts m4v mjpeg mjpg mkv mov mp4 mpeg mpg mts mxf"
_VIDEO_SUFFIXES += " ogv ts vob webm wmv y4m"
_MEDIA_IN_TEXT = (b"#EXTM3U", b"ffconcat", b"<svg", b"%!PS", b"%PDF")
_NAMES_SHOWN = 5


def is_named_as_video(path: Path) -> bool:
    """A file so named is reported if it cannot be read. Other names may hold video too."""
    return path.suffix.lower()[1:] in _VIDEO_SUFFIXES.split()


def media_in(folder: Path, note: Callable[[str], None]) -> list[Path]:
    """The files in and below a folder that are named as media, or that a decoder takes.

    note: is told of the other files, unless they are plain text such as labels.
    """
    found: list[Path] = []
    passed_over: list[Path] = []
    for file in files_below(folder, lambda path: path.is_file() or not path.exists()):
        if is_image_file(file) or is_named_as_video(file):
            found.append(file)
        elif not _is_plain_text(file):
            (found if _is_decodable(file) else passed_over).append(file)
    if passed_over:
        names = [str(file.relative_to(folder)) for file in passed_over[:_NAMES_SHOWN]]
        more = len(passed_over) - len(names)
        note(
            f"Passed over in {folder}, as neither Pillow nor PyAV reads them here: "
            f"{', '.join(names)}{f' and {more} more' if more else ''}."
        )
    if not found:
        raise DataError(f"{folder} holds no images or videos.")
    return found


def _is_plain_text(file: Path) -> bool:
    try:
        with file.open("rb") as opened:
            head = opened.read(1024)
    except OSError:
        return False
    # Raw video and PNM have a header of text, and may have only bright pixels after it.
    is_raw = head.startswith((b"YUV4MPEG", b"P2", b"P3", b"P5", b"P6", b"P7"))
    is_binary = any(byte < ord("\t") for byte in head)
    return not (is_binary or is_raw or any(sign in head for sign in _MEDIA_IN_TEXT))


def _is_decodable(file: Path) -> bool:
    try:
        try:
            first_picture(file)
        except NotAnImageError:
            with open_video(file) as video:
                next(video.frames(), None)
    except NotAVideoError:
        return False
    except DataError:
        # It is damaged media, which is reported in its turn.
        pass
    return True
