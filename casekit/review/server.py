"""The review page's server. It answers only this machine, and only someone who has the address that it printed."""

import io
import logging
import secrets
import sys
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from flask import Flask, Response, abort, jsonify, request, send_file
from werkzeug.serving import BaseWSGIServer, make_server

from casekit.errors import CasekitError, InputError
from casekit.review import views
from casekit.review.download import corrected_file
from casekit.review.session import ReviewSession, Showing, Tab
from casekit.store.log import SECOND_LOOK

_HOST = "127.0.0.1"
_MOST_BYTES = 100_000
# A request waits this long for the thread that re-ranks the rows, many times over. Python's own 5 ms add up to 100.
_SECONDS_A_TURN = 0.0005
_SCRIPTS = (".base", ".progress", ".search", ".history", "")  # joined in this order


def review_server(session: ReviewSession, port: int, reviewer: str | None) -> tuple[BaseWSGIServer, str]:
    """A server that is not yet serving, and its address with the token. Port 0 takes any free one."""
    app, token = Flask(__name__, static_folder=None), secrets.token_urlsafe(24)
    app.config["MAX_CONTENT_LENGTH"] = _MOST_BYTES
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its access log would print the token
    try:
        server = make_server(_HOST, port, app, threaded=True)
    except (OSError, SystemExit):
        raise InputError(f"Port {port} is in use. Choose another with --port, or leave it out.") from None
    sys.setswitchinterval(_SECONDS_A_TURN)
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

    def showing(queue: str, shown: Showing | None, **more: Any) -> Response:
        return jsonify(views.figures(session) | {"queue": queue, "item": views.item(shown)} | more)

    def posted(**kinds: Any) -> tuple[Tab, dict[str, Any]]:
        nonlocal reviewer
        given = _body(tab=str, reviewer=str, **kinds)
        if given["reviewer"] != reviewer:  # somebody else has sat down, so a new page must ask who it is
            reviewer = None
        return session.tab(given["tab"], given["reviewer"]), given

    @app.get("/api/setup")
    def setup() -> Response:
        return jsonify(views.setup(session) | {"reviewer": reviewer})

    @app.get("/api/figures")
    def figures() -> Response:
        return jsonify(views.figures(session))

    @app.get("/api/download")
    def download() -> Response:
        name, content = corrected_file(session)
        response = send_file(io.BytesIO(content), "application/octet-stream", as_attachment=True, download_name=name)
        response.headers["X-File-Name"] = quote(name)
        return response

    @app.post("/api/next")
    def next_item() -> Response:
        tab, given = posted(queue=str)
        return showing(given["queue"], session.next(tab, given["queue"]))

    @app.post("/api/waiting")
    def waiting() -> Response:
        tab, given = posted(queue=str)
        return jsonify(waiting=session.has_more(tab, given["queue"]))

    @app.post("/api/answer")
    def answer() -> Response:
        tab, given = posted(queue=str, ticket=str, classes=list | None, left_out=list)
        if not all(isinstance(name, str) for name in given["classes"] or []):
            abort(400)
        message = session.answer(tab, given["ticket"], given["classes"], given["left_out"])
        return showing(given["queue"], session.next(tab, given["queue"]), message=message)

    @app.post("/api/undo")
    def undo() -> Response:
        tab, given = posted(queue=str)
        try:
            undone = session.undo(tab)
        except InputError as refusal:
            return jsonify(views.figures(session) | {"message": str(refusal)})
        if not undone:
            return jsonify(views.figures(session) | {"message": "There is no answer of yours to take back."})
        review, shown = undone
        queue = given["queue"] if review.why == SECOND_LOOK else review.why  # those are served under Measure too
        said = views.said(review, session.snapshots.latest.evidence.corpus.rubric)
        return showing(queue, shown, message=f"Took back your answer on this row: {said}.")

    @app.post("/api/history")
    def history() -> Response:
        tab, given = posted(search=str)
        corpus = session.snapshots.latest.evidence.corpus
        return jsonify(views.history(session.history(tab.reviewer), corpus, given["search"]))

    @app.post("/api/reopen")
    def reopen() -> Response:
        tab, given = posted(queue=str, entry=str)
        named = [review for review in session.history(tab.reviewer) if views.entry_name(review) == given["entry"]]
        if not named:
            raise InputError("That answer has been taken back.")
        return showing(given["queue"], session.reopen(tab, named[0]))

    @app.post("/api/leave")
    def leave() -> Response:
        session.leave(_body(tab=str)["tab"])
        return jsonify()


def _body(**kinds: Any) -> dict[str, Any]:
    given = request.get_json()
    has_the_keys = isinstance(given, dict) and set(given) == set(kinds)
    if not has_the_keys or not all(isinstance(given[key], kind) for key, kind in kinds.items()):
        abort(400)
    return given


def _page() -> tuple[str, str]:
    """One document with its style and script in it, and a policy that lets only those run."""
    folder = files("casekit.review")
    html, style = (folder.joinpath(f"page.{end}").read_text("utf-8") for end in ("html", "css"))
    script = "\n".join(folder.joinpath(f"page{part}.js").read_text("utf-8") for part in _SCRIPTS)
    style_hash, script_hash = (b64encode(sha256(part.encode()).digest()).decode() for part in (style, script))
    policy = (
        f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; "
        "connect-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
    )
    return html.replace("<style>", f"<style>{style}").replace("<script>", f"<script>{script}"), policy
