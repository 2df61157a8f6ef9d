import http.client
import json
from urllib.parse import urlsplit

from brfkit.labelling.session import Session
from brfkit.labelling.shapes import Edit, Shape
from brfkit.testing import generated_scenes

SCENES = generated_scenes(8, seed=4, size=(200, 300), objects=6)


def opened(folder):
    session = Session(folder, threads=1)
    session.load()
    return session


def adding(*boxes, label="face", finished=None):
    return Edit(tuple(Shape("object", label, box) for box in boxes), finished=finished)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def ask(address, path, content=None, **headers):
    """The status, body and headers of the answer. A path that starts with / lacks the token."""
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=60)
    try:
        connection.request(
            "GET" if content is None else "POST",
            path if path.startswith("/") else parts.path + path,
            None if content is None else json.dumps(content),
            {"Content-Type": "application/json", **headers},
        )
        answer = connection.getresponse()
        return answer.status, answer.read(), answer.headers
    finally:
        connection.close()
