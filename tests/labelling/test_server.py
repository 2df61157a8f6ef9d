import io
import json
import signal
import socket
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import ExifTags, Image

import brfkit
from tests.helpers import start
from tests.labelling.helpers import SCENES, ask, contents

SHAPE = {"kind": "object", "label": "face", "box": [10, 20, 50, 60]}
EDIT = {"add": [SHAPE]}
REQUESTS = [
    ("", None),
    ("main.js", None),
    ("api/folder", None),
    ("api/status", None),
    ("api/images/0/picture", None),
    ("api/images/0", EDIT),
]


def test_every_request_needs_the_token_this_host_and_this_origin(photos, serve):
    address = serve(photos)
    port, token = urlsplit(address).port, urlsplit(address).path.strip("/")
    assert address.startswith("http://127.0.0.1:") and token not in serve(photos)
    for path, content in REQUESTS:
        for prefix in "/", f"/{token[:-1]}/", f"/{token}x/", "/%C3%A9/":
            status, body, _ = ask(address, prefix + path, content)
            assert status == 403 and token.encode() not in body
        for host in f"other.example:{port}", f"localhost.example:{port}", "":
            assert ask(address, path, content, Host=host)[0] == 403
        for origin in "http://other.example", "null", f"http://127.0.0.1:{port + 1}":
            assert ask(address, path, content, Origin=origin)[0] == 403
    assert not (photos / "brfkit-labels").exists()
    for path, content in REQUESTS:
        own = f"localhost:{port}"
        status, _, headers = ask(address, path, content, Host=own, Origin=f"http://{own}")
        assert status == 200 and "default-src 'self'" in headers["Content-Security-Policy"]


def test_nothing_outside_the_folder_is_served_or_written(photos, serve):
    (outside := photos.parent / "outside").mkdir()
    Image.new("L", (9, 9)).save(outside / "private.png")
    (photos / "link.png").symlink_to(outside / "private.png")
    (photos / "linked").symlink_to(outside)
    (photos / "brfkit-labels").symlink_to(outside)
    address = serve(photos)
    assert len(json.loads(ask(address, "api/folder")[1])["images"]) == len(SCENES)
    for path in "../app.py", "..%2Fapp.py", "api/images/8/picture", "api/images/-1", "api/model":
        assert ask(address, path)[0] == 404
    (photos / "001.png").unlink()
    (photos / "001.png").symlink_to(outside / "private.png")
    assert ask(address, "api/images/1/picture")[0] == 422
    assert ask(address, "api/images/0", EDIT)[0] == 422
    assert list(contents(outside)) == [outside / "private.png"]


def test_an_edit_that_training_could_not_read_is_refused(photos, serve):
    address = serve(photos)
    faults = [
        {"box": [1, 2, 3]},
        {"box": [9, 9, 9, 20]},
        {"box": [0, 0, 1, 1]},
        {"box": [0, 0, float("nan"), 9]},
        {"box": [0, 0, 1e30, 9]},
        {"box": "text"},
        {"outline": [1, 2, 3]},
        {"label": " "},
        {"label": 3},
        {"label": "__background__"},
        {"kind": "proposal"},
    ]
    for edit in [[], {"add": 3}, {"finished": "no"}, *({"add": [SHAPE | each]} for each in faults)]:
        assert ask(address, "api/images/0", edit)[0] == 422, edit
    assert not (photos / "brfkit-labels").exists()


def test_the_page_gets_the_pixels_that_training_sees(tmp_path, serve):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    image = SCENES.examples[0].image
    Image.fromarray(image).save(tmp_path / "sideways.jpg", exif=exif)
    Image.fromarray(image.astype(np.uint16) * 16).save(tmp_path / "wide.tif")
    address = serve(tmp_path)
    for index, name in enumerate(["sideways.jpg", "wide.tif"]):
        shown = Image.open(io.BytesIO(ask(address, f"api/images/{index}/picture")[1]))
        np.testing.assert_array_equal(shown, brfkit.read_image(tmp_path / name))


def test_the_command_names_what_stops_it(photos, tmp_path, run):
    (tmp_path / "empty").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, cause in [
            ([tmp_path / "missing"], "is not a folder"),
            ([tmp_path / "empty"], "holds no images"),
            ([photos, "--port", taken.getsockname()[1]], "Cannot listen on port"),
            ([photos, "--port", 70000], "Cannot listen on port"),
        ]:
            status, _, errors = run("label", *arguments, "--no-browser")
            assert status == 1 and cause in errors


@contextmanager
def command(folder):
    with start("-m", "brfkit", "label", folder, "--no-browser") as process:
        try:
            yield process, process.stdout.readline().decode().strip()
        finally:
            process.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_failed_writes_and_a_kill_lose_nothing_that_was_confirmed(photos):
    import resource

    second = {"add": [SHAPE | {"label": "other"}]}
    with command(photos) as (process, address):
        assert ask(address, "api/images/0", EDIT)[0] == 200
        before = contents(photos)
        limits = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (100, limits[1]))
        status, body, _ = ask(address, "api/images/0", second)
        assert status == 422 and b"Cannot write" in body and contents(photos) == before
        assert len(json.loads(ask(address, "api/images/0")[1])["shapes"]) == 1
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, limits)
        assert ask(address, "api/images/0", second)[0] == 200
    with command(photos) as (process, address):
        shapes = json.loads(ask(address, "api/images/0")[1])["shapes"]
        assert [shape["label"] for shape in shapes] == ["face", "other"]
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
