"""The review page's server. It listens on this machine alone, and answers only those who have a link to it."""

import fnmatch
import io
import secrets
import socket
import time
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from importlib.resources import files
from typing import NoReturn
from urllib.parse import quote, unquote, urlsplit

from flask import Flask, Response, abort, g, jsonify, make_response, request, send_file
from pydantic import ValidationError, validate_call

from casekit.corpus.keys import digest
from casekit.errors import CasekitError
from casekit.review import actions, views
from casekit.review.download import Finding, corrected_file
from casekit.review.listener import Listener, bound
from casekit.review.session import ReviewSession
from casekit.review.team import HOST, Roster, Team, for_colleagues, is_for_colleagues, link, new_token
from casekit.review.team_progress import team_progress

_MOST_BYTES = 100_000


def review_server(
    session: ReviewSession, port: int | socket.socket, reviewer: str | None, team: Team | None = None
) -> tuple[Listener, str]:
    """A server that is not yet serving, and the owner's link, which lasts as long as it does."""
    listening = bound(port) if isinstance(port, int) else port
    port = listening.getsockname()[1]
    url = team.roster().url if team else ""
    token = new_token()
    app = Flask(__name__, static_folder=None)
    app.register_error_handler(CasekitError, lambda error: (jsonify(error=str(error)), 400))
    app.register_error_handler(ValidationError, lambda _: (jsonify(), 400))
    _check_host_and_origin(app, port, url)
    _check_link(app, session, token, team)
    _add_page(app)
    _add_actions(app, session, reviewer)
    _add_download(app, session)
    return Listener(app, listening, unquote(urlsplit(url).path), _MOST_BYTES), link(token, port)


def _refuse(reason: str) -> NoReturn:
    abort(make_response(jsonify(error=reason), 403))


def _check_host_and_origin(app: Flask, port: int, url: str) -> None:
    """Another Host is a page that has pointed its own name at this machine; another Origin is any other page."""
    origins = {f"{name}:{port}": [f"http://{name}:{port}"] for name in (HOST, "localhost")}  # by Host
    if url:  # a proxy passes on the browser's Host, with or without its port, or puts ours in its place
        proxy = urlsplit(url)
        for host in {proxy.netloc, proxy.netloc.removesuffix(f":{proxy.port}"), *origins}:
            origins.setdefault(host, []).append(f"https://{proxy.netloc}")

    @app.before_request
    def check() -> None:
        if request.host not in origins or request.origin not in (None, *origins[request.host]):
            _refuse("casekit does not answer at this address. Open the link that it printed. A proxy needs --url.")


def _check_link(app: Flask, session: ReviewSession, owners_token: str, team: Team | None) -> None:
    """Sets `g.owner`, and `g.name`, which is None without a team. All is the owner's, unless `for_colleagues`."""
    last_seen: dict[str, float] = {}

    @app.before_request
    def check() -> None:
        if request.endpoint == "page":  # it is the same for every corpus, and its script then sends the token
            return
        # Proxies keep this header out of their logs, where Caddy would write any other once casekit is down.
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        g.roster = team.roster() if team else Roster()
        g.owner = secrets.compare_digest(token.encode(), owners_token.encode())
        g.name = g.roster.owner if team and g.owner else g.roster.holder_of(token)
        if not g.owner and not g.name:
            _refuse(
                "This link is incomplete or no longer valid, so nothing new is saved. Earlier answers are safe. "
                "Whoever runs `casekit review` gets a new link from it."
            )
        if not g.owner and not is_for_colleagues(app.view_functions.get(request.endpoint or "")):
            _refuse(f"Only the owner ({g.roster.owner}), who started the review, can do that.")
        if team:
            session.team = tuple(g.roster.hashes)
            last_seen[g.name] = time.monotonic()

    app.add_url_rule("/api/team", "team", lambda: team_progress(session.snapshots.latest, g.roster, last_seen))


def _add_page(app: Flask) -> None:
    page, policy = _page()
    app.add_url_rule("/", "page", lambda: page)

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

    def act(action: Callable[..., views.Json | None]) -> Response:
        nonlocal reviewer
        given = _body("tab")
        claimed = given.pop("reviewer", None)
        if not isinstance(name := g.name or claimed, str):
            abort(400)
        if name != reviewer:  # somebody else has sat down, so a new page must ask who it is
            reviewer = None
        tab = session.tab(_tab_id(given.pop("tab")), name)
        return jsonify(action(session, tab, **given))

    checked = validate_call(config={"strict": True, "arbitrary_types_allowed": True})
    for name, action in actions.BY_NAME.items():
        view = partial(act, checked(action))
        app.post(f"/api/{name}", endpoint=name)(for_colleagues(view) if is_for_colleagues(action) else view)

    @app.get("/api/setup")
    @for_colleagues
    def setup() -> views.Json:
        shown = views.setup(session)
        if not g.owner:
            shown["adding"]["refusal"] = f"Only the owner ({g.roster.owner}) can change the list."
        return shown | {"reviewer": g.name or reviewer, "owner": g.owner, "team": bool(g.name)}

    @app.get("/api/figures")
    @for_colleagues
    def figures() -> views.Json:
        return views.figures(session)

    @app.post("/api/leave")
    @for_colleagues
    def leave() -> Response:
        given = _body("tab", "ticket")
        session.leave(_tab_id(given["tab"]), given["ticket"])
        return jsonify()


def _tab_id(given: str) -> str:
    """In a team, no link reaches another's tabs."""
    return f"{digest(g.name)}-{given}" if g.name else given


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
