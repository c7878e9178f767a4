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
from casekit.review.class_list import ClassToAdd
from casekit.review.download import Finding, corrected_file
from casekit.review.session import ReviewSession, Showing, Tab
from casekit.store.log import SECOND_LOOK

_HOST = "127.0.0.1"
_MOST_BYTES = 100_000
# A request waits this long for the thread that re-ranks the rows, many times over. Python's own 5 ms add up to 100.
_SECONDS_A_TURN = 0.0005
_SCRIPTS = (".base", ".progress", ".search", ".categories", ".history", ".keys", "")  # joined in this order


def review_server(session: ReviewSession, port: int, reviewer: str | None) -> tuple[BaseWSGIServer, str]:
    """A server that is not yet serving, and its address with the token. Port 0 takes any free one."""
    app = Flask(__name__, static_folder=None)
    token = secrets.token_urlsafe(24)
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
    receipt: list[Finding] = []  # of the last download

    @app.errorhandler(CasekitError)
    def refused(error: CasekitError) -> tuple[Response, int]:
        return jsonify(error=str(error)), 400

    @app.get("/")
    def index() -> str:
        return page

    def state(tab: Tab, **more: Any) -> Response:
        last = views.last_step(session.last_step(tab), session.snapshots.latest)
        return jsonify(views.figures(session) | {"last": last} | more)

    def showing(tab: Tab, queue: str, shown: Showing | None, **more: Any) -> Response:
        return state(tab, queue=queue, item=views.item(shown), **more)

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
        name, content, receipt[:] = corrected_file(session)
        response = send_file(io.BytesIO(content), "application/octet-stream", as_attachment=True, download_name=name)
        response.headers["X-File-Name"] = quote(name)
        return response

    @app.get("/api/receipt")
    def last_receipt() -> Response:
        return jsonify([finding._asdict() for finding in receipt])

    @app.post("/api/class")
    def add_class() -> Response:
        _, given = posted(name=str, description=str, parent=str, code=str)
        return jsonify(name=session.add_class(ClassToAdd(*(given[field] for field in ClassToAdd._fields))))

    @app.post("/api/mapping")
    def add_mapping() -> Response:
        _, given = posted(old=str, new=str)
        session.add_mapping(given["old"], given["new"])
        return jsonify()

    @app.post("/api/next")
    def next_item() -> Response:
        tab, given = posted(queue=str)
        return showing(tab, given["queue"], session.next(tab, given["queue"]))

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
        return showing(tab, given["queue"], session.next(tab, given["queue"]), message=message)

    @app.post("/api/undo")
    def undo() -> Response:
        tab, given = posted(queue=str)
        try:
            undone = session.undo(tab)
        except InputError as refusal:
            return state(tab, message=str(refusal))
        if not undone:
            return state(tab, message="This page has nothing to undo. Earlier answers are under Your answers.")
        answers, shown = undone
        answer = max(answers, key=lambda answer: len(answer.shown))
        queue = given["queue"] if answer.why == SECOND_LOOK else answer.why  # those are served under Measure too
        message = f"Took back your answer: {views.said(answer, session.snapshots.latest)}."
        if standing := session.standing_answer(tab, answer):
            message += f" Your other answer on this row stands: {views.said(standing, session.snapshots.latest)}."
        if session.was_downloaded(answers):
            message += " The corrected file from before still has it, so download that again."
        return showing(tab, queue, shown, message=message)

    @app.post("/api/history")
    def history() -> Response:
        tab, given = posted(search=str)
        return jsonify(views.history(session.history(tab.reviewer), session.snapshots.latest, given["search"]))

    @app.post("/api/reopen")
    def reopen() -> Response:
        tab, given = posted(queue=str, entry=str)
        named = [review for review in session.history(tab.reviewer) if views.entry_name(review) == given["entry"]]
        if not named:
            raise InputError("That answer has been taken back.")
        return showing(tab, given["queue"], session.reopen(tab, named[0]))

    @app.post("/api/leave")
    def leave() -> Response:
        given = _body(tab=str, ticket=str)
        session.leave(given["tab"], given["ticket"])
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
