"""The review page's server. It answers only this machine, and only someone who has the address that it printed."""

import logging
import secrets
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any

from flask import Flask, Response, abort, jsonify, request
from werkzeug.serving import BaseWSGIServer, make_server

from casekit.errors import CasekitError, InputError
from casekit.review.session import QUEUES, ReviewSession

_HOST = "127.0.0.1"
_MOST_BYTES = 100_000


def review_server(session: ReviewSession, port: int, reviewer: str | None) -> tuple[BaseWSGIServer, str]:
    """A server that is not yet serving, and its address with the token. Port 0 takes any free one."""
    app, token = Flask(__name__, static_folder=None), secrets.token_urlsafe(24)
    app.config["MAX_CONTENT_LENGTH"] = _MOST_BYTES
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its access log would print the token
    try:
        server = make_server(_HOST, port, app, threaded=True)
    except (OSError, SystemExit):
        raise InputError(f"Port {port} is in use. Choose another with --port, or leave it out.") from None
    page, policy = _page()
    _add_guards(app, server.server_port, token, policy)
    _add_routes(app, session, page, reviewer)
    return server, f"http://{_HOST}:{server.server_port}/?token={token}"


def _add_guards(app: Flask, port: int, token: str, policy: str) -> None:
    hosts = [f"{name}:{port}" for name in (_HOST, "localhost")]

    @app.before_request
    def guard() -> None:
        # Another Host is a page that has pointed its own name at this machine; another Origin is any other page.
        if (
            request.host not in hosts
            or request.headers.get("Origin", f"http://{request.host}") != f"http://{request.host}"
        ):
            abort(403)
        given = request.args.get("token") if request.path == "/" else request.headers.get("X-Token")
        if not secrets.compare_digest((given or "").encode(), token.encode()):
            abort(403, "Open the address that `casekit review` printed, with its token.")

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(
            {
                "Content-Security-Policy": policy,
                "Cache-Control": "no-store",
                "Referrer-Policy": "no-referrer",
                "X-Content-Type-Options": "nosniff",
            }
        )
        return response


def _add_routes(app: Flask, session: ReviewSession, page: str, reviewer: str | None) -> None:
    @app.errorhandler(CasekitError)
    def refused(error: CasekitError) -> tuple[Response, int]:
        return jsonify(error=str(error)), 400

    @app.get("/")
    def index() -> str:
        return page

    @app.get("/api/rubric")
    def rubric() -> Response:
        classes = [{"name": item.name, "description": item.description} for item in session.corpus.rubric.classes]
        return jsonify(classes=classes, reviewer=reviewer)

    @app.get("/api/state")
    def state() -> Response:
        queue = request.args.get("queue")
        return jsonify(session.state(queue if queue in QUEUES else None))

    @app.post("/api/answer")
    def answer() -> Response:
        given = _body(reviewer=str, queue=str, rows=list, classes=list | None)
        if not all(type(number) is int for number in [*given["rows"], *(given["classes"] or [])]):
            abort(400)
        session.answer(**given)
        return jsonify(session.state(given["queue"]))

    @app.post("/api/undo")
    def undo() -> Response:
        return jsonify(session.state(session.undo(**_body(reviewer=str))))


def _body(**kinds: Any) -> dict[str, Any]:
    given = request.get_json()
    if (
        not isinstance(given, dict)
        or set(given) != set(kinds)
        or not all(isinstance(given[key], kind) for key, kind in kinds.items())
    ):
        abort(400)
    return given


def _page() -> tuple[str, str]:
    """One document with its style and script in it, and a policy that lets only those run."""
    html, style, script = (
        files("casekit.review").joinpath(f"page.{end}").read_text("utf-8") for end in ("html", "css", "js")
    )
    style_hash, script_hash = (b64encode(sha256(part.encode()).digest()).decode() for part in (style, script))
    policy = (
        f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; "
        "connect-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
    )
    return html.replace("<style>", f"<style>{style}").replace("<script>", f"<script>{script}"), policy
