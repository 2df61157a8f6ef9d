"""Serving the page on this machine alone."""

import logging
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from brfkit.errors import BrfkitError
from brfkit.labelling.app import create_app
from brfkit.labelling.background import Background

_LARGEST_EDIT = 32 * 2**20


@contextmanager
def serving(background: Background, port: int = 0) -> Iterator[str]:
    """Serve from other threads, and give the page's address. Port 0 is any that is free."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise BrfkitError(
            f"Cannot listen on port {port}: {error}. Give another, or leave --port out."
        ) from None
    token = secrets.token_urlsafe(24)
    connections: dict[int, Any] = {}
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server: Any = create_server(
        create_app(background, token),
        connections,
        sockets=[listener],
        threads=8,
        max_request_body_size=_LARGEST_EDIT,
        # Nothing spills into temporary files, so the page still answers when the disk is full.
        inbuf_overflow=_LARGEST_EDIT,
        outbuf_overflow=2**30,
    )
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/"
    finally:
        background.stop()
        server.task_dispatcher.shutdown(timeout=0.5)
        server.trigger.pull_trigger(lambda: wasyncore.close_all(connections))
        thread.join(0.3)
