"""Whether a video file is as long as it says. FFmpeg ends a cut-off file as it does a whole one."""

import os
from collections.abc import Callable
from typing import BinaryIO

_LONGEST_OGG_PAGE = 65307
_MPEG_PACK = b"\0\0\1\xba"
_MATROSKA_IDS = (
    b"\x1a\x45\xdf\xa3",  # header
    b"\x18\x53\x80\x67",  # segment
    b"\x11\x4d\x9b\x74",  # seek head
    b"\x15\x49\xa9\x66",  # info
    b"\x16\x54\xae\x6b",  # tracks
    b"\x12\x54\xc3\x67",  # tags
    b"\x1f\x43\xb6\x75",  # cluster
    b"\xe7",  # timestamp
    b"\xa3",  # block
    b"\xec",  # padding
)


def is_cut_off(file: BinaryIO, container: str, packets_end: int) -> bool:
    """False also for a format that has no way to tell.

    container: FFmpeg's name for the format. packets_end: the offset after the last whole packet.
    """
    size = file.seek(0, os.SEEK_END)
    name = container.split(",")[0]
    if name == "mpegts":
        return all(size % packet for packet in (188, 192, 204))
    if name == "yuv4mpegpipe":
        return packets_end < size
    if name in ("mjpeg", "jpeg_pipe"):
        file.seek(max(size - 256, 0))
        return b"\xff\xd9" not in file.read()
    if name == "nut":
        # It ends with the length of its index, and a checksum.
        file.seek(max(size - 12, 0))
        return not 0 < int.from_bytes(file.read(8)) < size
    if name == "ogg":
        file.seek(max(size - _LONGEST_OGG_PAGE, 0))
        return not _ends_a_stream(file.read().rpartition(b"OggS")[2])
    place = 0
    if name == "mpeg":
        # Its chunks are small, so only the last few are followed.
        start = file.seek(max(size - 2**17, 0))
        place = start + max(file.read().rfind(_MPEG_PACK), 0)
    while name in _CHUNK_LENGTHS and place < size:
        file.seek(place)
        if not (length := _CHUNK_LENGTHS[name](file.read(32))):
            break
        place += length
    return place > size


def _ends_a_stream(page: bytes) -> bool:
    """Whether an Ogg page, given less its first four bytes, is whole and flagged as the last."""
    segments = page[22] if len(page) > 22 else 0
    return len(page) >= 23 + segments + sum(page[23 : 23 + segments]) and bool(page[1] & 4)


# Each of these gives the length of the chunk that starts with `head`, or 0 if there is none or it
# is open-ended. Some cameras put data of their own after the last chunk.


def _mp4_box(head: bytes) -> int:
    length = int.from_bytes(head[:4])
    is_known = head[4:8] in (b"mdat", b"moov", b"moof", b"ftyp") or length < 2**16
    if length == 1:
        # The real length follows, in 64 bits.
        return int.from_bytes(head[8:16])
    return length if is_known and head[4:8].isalnum() else 0


def _avi_chunk(head: bytes) -> int:
    length = int.from_bytes(head[4:8], "little")
    return 8 + length if head[:4] == b"RIFF" and length != 2**32 - 1 else 0


def _asf_object(head: bytes) -> int:
    is_header_or_data = head[1:8] == b"\x26\xb2\x75\x8e\x66\xcf\x11"
    return int.from_bytes(head[16:24], "little") if is_header_or_data else 0


def _flv_tag(head: bytes) -> int:
    if head[:3] == b"FLV":
        return int.from_bytes(head[5:9]) + 4
    return 15 + int.from_bytes(head[1:4]) if head[0] in (8, 9, 18) else 0


def _mpeg_packet(head: bytes) -> int:
    head = head.ljust(14, b"\xff")
    if head[:4] == _MPEG_PACK:
        is_mpeg_2 = head[4] >> 6 == 1
        return 14 + (head[13] & 7) if is_mpeg_2 else 12
    return 6 + int.from_bytes(head[4:6]) if head[:3] == _MPEG_PACK[:3] and head[3] > 0xBA else 0


def _matroska_element(head: bytes) -> int:
    """Live recordings have open-ended elements. Only their head counts: their children follow."""
    if not head.startswith(_MATROSKA_IDS):
        return 0
    # Leading zeros say how many bytes the id and the length have. All ones mean open-ended.
    head, start = head.ljust(5, b"\0"), 9 - head[0].bit_length()
    width = 9 - head[start].bit_length()
    ones = 2 ** (7 * width) - 1
    length = int.from_bytes(head[start : start + width]) & ones
    return start + width + (0 if length == ones else length)


_CHUNK_LENGTHS: dict[str, Callable[[bytes], int]] = {
    "asf": _asf_object,
    "avi": _avi_chunk,
    "flv": _flv_tag,
    "matroska": _matroska_element,
    "mov": _mp4_box,
    "mpeg": _mpeg_packet,
}
