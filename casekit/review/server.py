"""The review page's server. It answers only this machine, and only someone who has the address that it printed."""

import fnmatch
import io
import logging
import secrets
import sys
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from urllib.parse import quote

from flask import Flask, Response, abort, jsonify, request, send_file
from pydantic import ValidationError, validate_call
from werkzeug.serving import BaseWSGIServer, ThreadedWSGIServer

from casekit.errors import CasekitError, InputError
from casekit.review import actions, views
from casekit.review.download import Finding, corrected_file
from casekit.review.session import ReviewSession

_HOST = "127.0.0.1"
_MOST_BYTES = 100_000
# A request waits this long for the thread that re-ranks the rows, many times over. Python's own 5 ms add up to 100.
_SECONDS_A_TURN = 0.0005


class _Server(ThreadedWSGIServer):
    def serve_forever(self, poll_interval: float = 0.5) -> None:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(_SECONDS_A_TURN)
        try:
            super().serve_forever(poll_interval)
        finally:
            sys.setswitchinterval(usual)


def review_server(session: ReviewSession, port: int, reviewer: str | None) -> tuple[BaseWSGIServer, str]:
    """A server that is not yet serving, and its address with the token. Port 0 takes any free one."""
    app = Flask(__name__, static_folder=None)
    token = secrets.token_urlsafe(24)
    app.config["MAX_CONTENT_LENGTH"] = _MOST_BYTES
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its access log would print the token
    try:
        server = _Server(_HOST, port, app)
    except (OSError, SystemExit):
        raise InputError(f"Port {port} is in use. Choose another with --port, or leave it out.") from None
    page, policy = _page()
    _add_guards(app, server.server_port, token, policy)
    app.add_url_rule("/", "page", lambda: page)
    _add_actions(app, session, reviewer)
    _add_download(app, session)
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


def _add_actions(app: Flask, session: ReviewSession, reviewer: str | None) -> None:
    """A request's JSON must have just the parameters of its action, besides `tab` and `reviewer`."""
    checked = validate_call(config={"strict": True, "arbitrary_types_allowed": True})
    by_name = {name: checked(action) for name, action in actions.BY_NAME.items()}
    app.register_error_handler(CasekitError, lambda error: (jsonify(error=str(error)), 400))
    app.register_error_handler(ValidationError, lambda _: (jsonify(), 400))
    app.add_url_rule("/api/setup", "setup", lambda: views.setup(session) | {"reviewer": reviewer})
    app.add_url_rule("/api/figures", "figures", lambda: views.figures(session))

    @app.post(f"/api/<any({', '.join(by_name)}):name>")
    def act(name: str) -> Response:
        nonlocal reviewer
        given = _body("tab", "reviewer")
        if given["reviewer"] != reviewer:  # somebody else has sat down, so a new page must ask who it is
            reviewer = None
        tab = session.tab(given.pop("tab"), given.pop("reviewer"))
        return jsonify(by_name[name](session, tab, **given))

    @app.post("/api/leave")
    def leave() -> Response:
        given = _body("tab", "ticket")
        session.leave(given["tab"], given["ticket"])
        return jsonify()


def _add_download(app: Flask, session: ReviewSession) -> None:
    receipt: list[Finding] = []  # of the last download
    app.add_url_rule("/api/receipt", "receipt", lambda: [finding._asdict() for finding in receipt])

    @app.get("/api/download")
    def download() -> Response:
        name, content, receipt[:] = corrected_file(session)
        response = send_file(io.BytesIO(content), "application/octet-stream", as_attachment=True, download_name=name)
        response.headers["X-File-Name"] = quote(name)
        return response


def _body(*texts: str) -> views.Json:
    given = request.get_json()
    if not isinstance(given, dict) or not all(isinstance(given.get(key), str) for key in texts):
        abort(400)
    return given


def _page() -> tuple[str, str]:
    """One document with its style and script in it, and a policy that lets only those run."""
    folder = files("casekit.review")
    html = folder.joinpath("page.html").read_text("utf-8")
    names = sorted(part.name for part in folder.iterdir())
    # The shared parts come first, and page.js, which starts the page, last.
    styles = dict.fromkeys(["page.css", *fnmatch.filter(names, "page*.css")])
    scripts = dict.fromkeys(["page.base.js", *fnmatch.filter(names, "page.*.js"), "page.js"])
    style, script = (
        "\n".join(folder.joinpath(name).read_text("utf-8") for name in parts) for parts in (styles, scripts)
    )
    style_hash, script_hash = (b64encode(sha256(part.encode()).digest()).decode() for part in (style, script))
    policy = (
        f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; "
        "connect-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
    )
    return html.replace("<style>", f"<style>{style}").replace("<script>", f"<script>{script}"), policy
