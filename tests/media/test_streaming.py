import socket
import time

import av
import numpy as np
import pytest
import tifffile
from PIL import Image

import brfkit
from brfkit.media.live import LiveSource
from brfkit.media.tones import ToneRange
from brfkit.runtime.streaming import stream
from tests.helpers import assert_same_detections
from tests.media.clips import frames_of, numbered_frames, served, write_clip

CONTAINERS = [
    ("a.mp4", "h264", {"movflags": "faststart"}),
    ("a.mp4", "mpeg4", {"movflags": "frag_keyframe+empty_moov"}),
    ("a.mkv", "h264", {}),
    ("a.webm", "libvpx", {"live": "1"}),
    ("a.avi", "mjpeg", {}),
    ("a.ts", "h264", {}),
    ("a.flv", "flv", {}),
    ("a.wmv", "wmv2", {}),
    ("a.mpg", "h264", {}),
    ("a.vob", "mpeg2video", {}),
    ("a.ogv", "libvpx", {}),
    ("a.nut", "ffv1", {}),
    ("a.mjpeg", "mjpeg", {}),
    ("a.y4m", "rawvideo", {}),
]


def numbers_in(frames):
    return [round((frame.image.mean() - 20) / 2) for frame in frames]


@pytest.mark.parametrize(("name", "codec", "options"), CONTAINERS)
def test_a_whole_video_gives_all_and_a_cut_one_says_so(tmp_path, name, codec, options):
    path = write_clip(tmp_path / name, numbered_frames(60), codec, **options)
    frames = list(frames_of(tmp_path))
    assert [frame.index for frame in frames] == list(range(60))
    np.testing.assert_allclose(numbers_in(frames), range(60), atol=6)
    assert frames[-1].seconds == pytest.approx(59 / 25)
    content = path.read_bytes()
    for share in 0.61, 0.83:
        path.write_bytes(content[: int(share * len(content))])
        given = []
        with pytest.raises(brfkit.DataError, match="cut off"):
            given.extend(frames_of(path))
        assert 5 < len(given) <= 60


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270, 30])
def test_the_display_matrix_is_applied(tmp_path, degrees, mirrored):
    stored = np.zeros((48, 64, 3), np.uint8)
    stored[8:20, 16:40] = 255
    content = bytearray((path := write_clip(tmp_path / "a.mp4", [stored])).read_bytes())
    cos, sin, flip = np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), 1 - 2 * mirrored
    matrix = np.rint(np.array([flip * cos, -sin, 0, flip * sin, cos]) * 2**16).astype(">i4")
    start = content.index(b"tkhd") + 44
    content[start : start + matrix.nbytes] = matrix.tobytes()
    path.write_bytes(content)
    (frame,) = frames_of(path)
    shown = np.asarray(Image.fromarray(stored).rotate(degrees, expand=degrees % 90 == 0))
    assert np.abs(frame.image - (shown[:, ::-1] if mirrored else shown).astype(int)).mean() < 4


@pytest.mark.parametrize("suffix", ["tif", "gif", "png", "webp", "mpo"])
def test_every_page_counts(tmp_path, suffix):
    first, *others = map(Image.fromarray, numbered_frames(3))
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=others, lossless=True)
    frames = list(frames_of(tmp_path))
    assert [frame.index for frame in frames] == numbers_in(frames) == [0, 1, 2]


def test_a_thumbnail_is_no_page(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(np.zeros((40, 40), np.uint8))
        tiff.write(np.zeros((10, 10), np.uint8), subfiletype=1)
    assert [frame.index for frame in frames_of(tmp_path)] == [None]


def test_content_decides_and_the_rest_is_named(tmp_path):
    Image.fromarray(numbered_frames(1)[0]).save(tmp_path / "a", "PNG")
    Image.fromarray(numbered_frames(1)[0]).save(tmp_path / "b.tga")
    write_clip(tmp_path / "c.dat", numbered_frames(2), container="mpegts")
    write_clip(tmp_path / "d.dpx", numbered_frames(1), "dpx", "rgb24", "image2pipe")
    (tmp_path / "e.cr3").write_bytes(b"raw\0" * 99)
    (tmp_path / "labels.txt").write_text("0 0.5 0.5 0.1 0.1\n" * 99)
    with pytest.warns(UserWarning, match=r"here: e\.cr3\.$"):
        names = [frame.source.rpartition("/")[2] for frame in frames_of(tmp_path)]
    assert names == ["a", "b.tga", "c.dat", "c.dat", "d.dpx"]
    with pytest.raises(brfkit.DataError, match=r"labels\.txt"):
        list(frames_of(tmp_path / "labels.txt"))


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8", "list.ffconcat"])
def test_a_file_opens_nothing_else(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_clip(tmp_path / "other.ts", numbered_frames(3))
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in "other.ts", f"http://127.0.0.1:{server.getsockname()[1]}/other.ts":
            for playlist in (
                f"ffconcat version 1.0\nfile {target}\n",
                f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{target}\n#EXT-X-ENDLIST\n",
            ):
                (tmp_path / name).write_text(playlist)
                with pytest.raises(brfkit.DataError):
                    next(frames_of(name))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def warming_frames(base):
    """A steady ramp, in which a hot object appears half way through."""
    frames = np.tile(np.arange(64, dtype=np.uint16) * 8 + base, (6, 48, 1))
    frames[3:, 10:20, 10:20] = base + 900
    return frames


@pytest.mark.parametrize("form", ["gray16le", "gray12le", "rgb48le", "pages", "list", "iterator"])
def test_wide_frames_are_mapped_steadily(tmp_path, form):
    frames = warming_frames(3000)
    if form == "pages":
        tifffile.imwrite(source := tmp_path / "a.tif", frames)
    elif form.endswith("le"):
        held = frames[..., None].repeat(3, 3) if form == "rgb48le" else frames
        source = write_clip(tmp_path / "a.mkv", list(held), "ffv1", form)
    else:
        source = list(frames)
    own = [frame.image for frame in frames_of(iter(source) if form == "iterator" else source)]
    assert all(np.array_equal(image[30], own[0][30]) for image in own)
    assert len(np.unique(own[0])) == 64 and np.min(own[5][15, 15]) > own[5][30].max()
    tones = ToneRange(2900, 4000)
    last = np.atleast_3d(list(frames_of(source, tones))[-1].image)[:, :, 0]
    np.testing.assert_array_equal(last, brfkit.read_image(frames[-1], tones))


@pytest.mark.parametrize("threads", [1, 3])
def test_a_stream_gives_what_detect_gives(detector, unseen_scenes, threads):
    images = [np.dstack([e.image, e.image, e.image // 2]) for e in unseen_scenes][:4]
    swapped = [image[:, :, ::-1] for image in images]
    frames = stream(detector.detect, swapped, threshold=0.1, bgr=True, threads=threads)
    for frame, image in zip(frames, images, strict=True):
        assert_same_detections(frame, detector.detect(image, 0.1))
        assert frame[:1].draw() == detector.detect(image, 0.1)[:1].draw(image)


def test_labels_from_an_iterator_hold_for_every_frame(detector, unseen_scenes):
    image = unseen_scenes.examples[0].image
    first, second = detector.stream([image, image], labels=iter(detector.labels), threads=1)
    assert len(first) == len(second) > 0


def test_an_iterator_is_not_read_ahead():
    camera = iter(numbered_frames(9))
    next(frames_of(camera, threads=4))
    assert len(list(camera)) == 8


def test_a_slow_reader_of_a_live_stream_gets_the_newest_frames(tmp_path):
    content = write_clip(tmp_path / "a.ts", numbered_frames(100), "mpeg2video").read_bytes()
    frames = []
    with served(content, seconds=1) as address:
        for frame in frames_of(address):
            frames.append(frame)
            time.sleep(0.1)
    numbers = [frame.index for frame in frames]
    assert 1 < len(numbers) < 50 and numbers[-1] == 99
    np.testing.assert_allclose(numbers_in(frames), numbers, atol=6)


def test_a_stream_that_fails_is_named_without_its_password():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unused.getsockname()[1]}/live"
        with pytest.raises(brfkit.DataError, match=f"rtsp://{place}: Connection refused"):
            next(frames_of(f"rtsp://admin:secret@{place}"))


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("live?user=me&pwd=abc&channel=2", "live?user=me&pwd=...&channel=2"),
        ("user=me_password=abc_channel=1.sdp", "user=me_password=..."),
        ("video.cgi?loginuse=me&loginpas=abc", "video.cgi?loginuse=me&loginpas=..."),
        ("live?access_token=abc&apiKey=abc", "live?access_token=...&apiKey=..."),
    ],
)
def test_a_password_is_hidden_wherever_the_address_has_it(path, shown):
    source = LiveSource.named_by(f"rtsp://camera/{path}")
    assert (source.name, source.address) == (f"rtsp://camera/{shown}", f"rtsp://camera/{path}")


def test_a_number_is_a_camera_unless_it_is_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clip, real_open = write_clip(tmp_path / "a.mkv", numbered_frames(3)), av.open
    asked = []
    monkeypatch.setattr(av, "open", lambda _, format, **__: asked.append(format) or real_open(clip))
    for number in 7, "7":
        last = list(frames_of(number))[-1]
        assert (last.source, last.index) == ("camera 7", 2)
    assert av.ContainerFormat(asked[0]).is_input
    (tmp_path / "7").touch()
    assert LiveSource.named_by("7") is None
