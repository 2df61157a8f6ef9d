"""The addresses that the page uses, and who may use them."""

import re
import secrets
from pathlib import Path
from typing import Any

from flask import Blueprint, Flask, Response, abort, request, send_file, send_from_directory
from werkzeug.exceptions import HTTPException

from brfkit.errors import BrfkitError
from brfkit.labelling.background import Background
from brfkit.labelling.descriptions import (
    describe_folder,
    describe_image,
    describe_status,
    without_root,
)
from brfkit.labelling.shapes import Edit, class_name

_PAGE = Path(__file__).with_name("page")
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
"""The system's own table may be wrong, and a browser runs no module of another type."""
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
"""Any port will do, since a tunnel may change it."""
_THUMBNAIL_SIDE = 200
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(background: Background, token: str) -> Flask:
    """Every address starts with /token/. A cookie would also go to other servers on this host."""
    app = Flask(__name__, static_folder=None)
    app.register_blueprint(_routes(background), url_prefix=f"/{token}")

    @app.before_request
    def refuse_strangers() -> None:
        # Another site can point its own name at this machine, but cannot change that name.
        host = request.headers.get("Host", "")
        if not _LOOPBACK.fullmatch(host):
            abort(403, "This page answers only as 127.0.0.1 or localhost.")
        if request.headers.get("Origin") not in (None, f"http://{host}"):
            abort(403, "Other sites may not use this page.")
        given = request.path.removeprefix("/").partition("/")[0]
        if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
            abort(403, "Open the whole address that `brfkit label` printed.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def explain_refusal(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")

    @app.errorhandler(BrfkitError)
    def explain_error(error: BrfkitError) -> Response:
        message = without_root(str(error), background.session)
        return Response(message.encode(errors="replace"), 422, mimetype="text/plain")

    return app


def _routes(background: Background) -> Blueprint:
    routes, session = Blueprint("labelling", __name__), background.session

    @routes.before_request
    def check_index() -> None:
        if (request.view_args or {}).get("index", 0) >= len(session.folder):
            abort(404)

    @routes.get("/")
    @routes.get("/<name>")
    def page(name: str = "index.html") -> Response:
        return send_from_directory(_PAGE, name, mimetype=_MEDIA_TYPES.get(Path(name).suffix))

    @routes.get("/api/folder")
    def folder() -> dict[str, Any]:
        return describe_folder(session)

    @routes.get("/api/status")
    def status() -> dict[str, Any]:
        return describe_status(background, request.args.get("since", 0, int))

    @routes.get("/api/images/<int:index>")
    def image(index: int) -> dict[str, Any]:
        session.refresh(index)
        return describe_image(session, index)

    @routes.get("/api/images/<int:index>/proposals")
    def proposals(index: int) -> dict[str, Any]:
        session.propose(index)
        return describe_image(session, index)

    @routes.post("/api/images/<int:index>")
    def edit(index: int) -> dict[str, Any]:
        session.edit(index, Edit.from_json(request.get_json()))
        return describe_image(session, index)

    @routes.get("/api/images/<int:index>/<any(picture, thumbnail):kind>")
    def picture(index: int, kind: str) -> Response:
        side = _THUMBNAIL_SIDE if kind == "thumbnail" else None
        content, media_type = session.folder.for_browser(index, side)
        return Response(content, mimetype=media_type)

    @routes.post("/api/rename")
    def rename() -> dict[str, Any]:
        names = request.get_json()
        if not (isinstance(names, list) and len(names) == 2):
            abort(400)
        session.rename(class_name(names[0]), class_name(names[1]))
        return {"clock": session.clock}

    @routes.post("/api/model")
    def save_model() -> dict[str, Any]:
        background.save_model()
        return {}

    @routes.get("/api/model")
    def model() -> Response:
        file = background.model_file
        if file is None or not file.is_file():
            abort(404)
        return send_file(file, as_attachment=True)

    return routes
