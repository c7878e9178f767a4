"""Colleagues with private links: who may do what, and what lasts through a restart or a kill."""

import os
import re
import shutil
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

import casekit
from casekit.errors import InputError
from casekit.review import actions
from casekit.review.listener import bound
from casekit.review.server import review_server
from casekit.review.team import Team, checked_names, checked_url, is_for_colleagues
from tests.support import planted
from tests.support.browser import Reviewer
from tests.support.page import opened, settled
from tests.support.team import Colleague, served

DOCS = Path(__file__).parents[2] / "docs/team.md"


@pytest.fixture
def corpus(write):
    frame = planted.corpus(300)
    write(frame, **planted.PLAIN | {"columns": {"id": "id"}})
    return frame


@contextmanager
def team_of(*names, url=None):
    study = casekit.load()
    team = Team(study._workspace)
    with opened(study) as session:
        listening = bound(team.roster().port)
        links = team.assemble(names, "Dana", listening.getsockname()[1], url)
        server, links["owner"] = review_server(session, listening, None, team)
        (serving := threading.Thread(target=server.serve_forever, daemon=True)).start()
        try:
            yield session, links
        finally:
            server.shutdown()
            serving.join()


def stored():
    return casekit.load()._workspace.store.log.of_people()


def test_the_link_says_who_answers_and_reaches_no_other_tab(corpus):
    with team_of("Ann", "Bob") as (session, links):
        ann, bob, owner = (Colleague(links[name]) for name in ("Ann", "Bob", "owner"))
        item = ann.next()
        assert bob.post("answer", queue="fix", ticket=item["ticket"], classes=None).status_code == 400
        assert bob.next()["rows"] != item["rows"]
        ann.answer(item)
        owner.answer(owner.next())
        settled(session)

        assert session.team == ("Ann", "Bob")
        assert [answer.who for answer in stored()] == ["Ann", "Dana"]
        assert [member["said"].split(" · ")[0] for member in owner.get("team").json()] == [
            *("1 text, 0 under Measure", "no answers yet", "1 text, 0 under Measure")
        ]


def test_all_is_the_owners_unless_it_is_opened_to_colleagues(corpus, monkeypatch):
    monkeypatch.setitem(actions.BY_NAME, "later", lambda session, tab: {})
    closed = [name for name, action in actions.BY_NAME.items() if not is_for_colleagues(action)]
    with team_of("Ann") as (_, links):
        ann, owner = Colleague(links["Ann"]), Colleague(links["owner"])

        assert {"class", "mapping", "later"} <= set(closed)
        assert {ann.post(name).status_code for name in closed} == {403}
        assert {ann.get(path).status_code for path in ("download", "receipt", "team")} == {403}
        assert owner.post("later").status_code == owner.get("download").status_code == 200
        assert [who.get("setup").json()["owner"] for who in (ann, owner)] == [False, True]


def test_links_last_through_a_restart_until_they_are_withdrawn_or_replaced(corpus, cli):
    with team_of("Ann", "Bob", "Cara", "Eve") as (_, first):
        pass
    with team_of("ann", "Bob", "Cara") as (session, links):

        def works(link):
            return Colleague(link).get("figures").status_code == 200

        assert [links["Ann"], links["Bob"]] == [None, None]
        assert [name for name, link in first.items() if works(link)] == ["Ann", "Bob", "Cara"]
        cli("review", "--withdraw", "bob")
        assert "has no link" in cli("review", "--withdraw", "Bob", status=2)
        new = re.search(r"http\S+", cli("review", "--new-link", "Cara"))[0]
        assert [name for name, link in first.items() if works(link)] == ["Ann"]
        assert Colleague(new).get("setup").json()["reviewer"] == "Cara"
        assert session.team == ("Ann", "Cara")


def test_only_hashes_are_kept_in_a_private_file_that_no_bundle_has(corpus):
    with team_of("Ann") as (_, links):
        ann = Colleague(links["Ann"])
        ann.answer(ann.next())
    study = casekit.load()
    team = Team(study._workspace)
    study.report("report.html", bundle="bundle")

    def files_with(secret):
        return [path.resolve() for path in Path().rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]

    assert not files_with(ann.token)
    assert files_with(team.roster().hashes["Ann"]) == [team.path.resolve()]
    assert os.name == "nt" or team.path.stat().st_mode & 0o777 == 0o600


def test_the_proxys_host_and_origin_pass_and_no_other(corpus):
    with team_of("Ann", url=checked_url("https://Review.test:8443/city/")) as (_, links):
        assert links["Ann"].startswith("https://review.test:8443/city/#token=")
        ours = links["owner"].partition("/#")[0]

        def status(path, host, origin):
            headers = {"Host": host, "Origin": origin, "Authorization": f"Bearer {links['Ann'].partition('=')[2]}"}
            return httpx.get(ours + path, headers=headers, trust_env=False).status_code

        for host in ("review.test:8443", "review.test", ours.removeprefix("http://")):
            assert status("/city/api/setup", host, "https://review.test:8443") == 200
            assert status("/api/setup", host, "https://review.test:8443") == 200
            for origin in ("http://review.test:8443", "https://review.test", "https://other.test", "null"):
                assert status("/api/setup", host, origin) == 403
        assert status("/api/setup", "other.test", "https://review.test:8443") == 403


def test_a_download_that_outgrows_the_servers_buffer_arrives_whole(corpus, monkeypatch):
    content = bytes(range(256)) * 100_000
    monkeypatch.setattr("casekit.review.server.corrected_file", lambda session: ("rows.csv", content, []))
    with team_of("Ann") as (_, links):
        assert Colleague(links["owner"]).get("download").content == content


def test_bad_names_and_addresses_are_refused():
    for url in ("http://review.test", "review.test", "https://", "https://a:b@review.test", "https://review.test/?a"):
        with pytest.raises(InputError, match="must be https"):
            checked_url(url)
    for names in (["Ann", ""], ["Ann", " ann"], ["Ann\x1b[2J"]):
        with pytest.raises(InputError, match="of their own"):
            checked_names(names)


def test_ten_at_once_get_different_rows_and_lose_no_answer_through_a_kill(corpus):
    names = [f"Model {number}" for number in range(10)]
    saved = []

    def work(name):
        colleague = Colleague(links[name])
        with suppress(httpx.TransportError):
            item = colleague.next()
            while item:
                following = colleague.answer(item)
                saved.append((name, item["rows"][0]["id"]))
                item = following
                if len(saved) >= 50:  # with the others' answers under way
                    process.kill()

    with served(".", "--team", ",".join(names)) as (process, links), ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(work, names))
    corpus = casekit.load()._workspace.corpus
    id_of = dict(zip(corpus.source_keys.tolist(), corpus.texts["id"], strict=True))

    assert len({row for _, row in saved}) == len(saved) >= 50
    assert set(saved) <= {(answer.who, id_of[answer.text]) for answer in stored()}
    with team_of(*names):
        assert Colleague(links[saved[0][0]]).post("history", search="").json()["entries"]


def test_a_colleagues_page_has_nothing_of_the_owners(corpus, browser, cli):
    with team_of("Ann") as (_, links):
        ann = Reviewer(browser, links["Ann"], None)
        ann.answer(corpus.set_index("id"))
        ann.press("r", "d")
        ann.search("zzzz")
        owner = Reviewer(browser, links["owner"], None)

        expect(owner("#team")).to_contain_text("Ann 1 text, 1 under Measure · here now", timeout=10_000)
        expect(owner("#download")).to_be_visible()
        expect(ann("#matches")).to_contain_text("Only the owner (Dana)")
        for part in ("#download", "#team", "#naming", "#error"):
            expect(ann(part)).to_be_hidden()
        cli("review", "--withdraw", "Ann")
        expect(ann("#problem")).to_contain_text("no longer valid")
        for tab in (ann, owner):
            tab.page.close()
            assert not tab.faults


def test_sheets_of_the_worst_rows_differ_by_seed(corpus):
    def sheet(name, seed):
        casekit.load().review_out(name, worst=20, seed=seed)
        return set(pd.read_csv(name)["item"].dropna())

    first, second, third, again = (sheet(f"{place}.csv", seed) for place, seed in enumerate([None, 1, 2, 1]))

    assert len(first | second | third) == 60
    assert again == second


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("caddy"), reason="needs Caddy")
def test_the_documented_proxy_serves_a_colleague_and_logs_no_token(corpus, tmp_path, browser):
    with bound(0) as free:
        host = f"localhost:{free.getsockname()[1]}"
    # These keep it to loopback, and its own certificate out of the machine's trust store.
    local = "admin off\ndefault_bind 127.0.0.1\nauto_https disable_redirects\nlocal_certs\nskip_install_trust"
    command, caddyfile = re.search(r"(caddy run .*) <<END\n((?s:.*?))END", DOCS.read_text()).groups()
    assert "admin off" in caddyfile
    home = {name: str(tmp_path) for name in ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME")}
    log = tmp_path / "caddy.log"

    with served(".", "--team", "Ann", "--url", f"https://{host}/city") as (server, links), log.open("w") as output:
        ours = links["owner"].split("/")[2]
        caddyfile = caddyfile.replace("admin off", local).replace("review.example.org", host)
        caddy = subprocess.Popen(
            command.split(), stdin=subprocess.PIPE, stderr=output, env={"PATH": os.environ["PATH"]} | home, text=True
        )
        try:
            caddy.stdin.write(caddyfile.replace("127.0.0.1:8765", ours))
            caddy.stdin.close()
            while "certificate obtained" not in log.read_text():
                assert caddy.poll() is None, log.read_text()
                time.sleep(0.1)
            for process in (caddy, server):
                assert {own.laddr.ip for own in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}

            page = browser.new_page(ignore_https_errors=True)
            page.goto(links["Ann"])
            expect(page.locator("#texts article")).to_be_visible()
            expect(page.locator("#reviewer")).to_have_text("Ann")
            page.close()
            root = tmp_path / "caddy/pki/authorities/local/root.crt"
            ann = Colleague(links["Ann"], ssl.create_default_context(cafile=root))
            ann.answer(ann.next())
            assert ann.get("download").status_code == 403
            assert ann.get("setup", headers={"Origin": "https://other.test"}).status_code == 403
            server.kill()
            server.wait()
            assert ann.get("figures").status_code == 502  # which Caddy logs, with the request's headers
        finally:
            caddy.terminate()
            caddy.wait()

    assert [answer.who for answer in stored()] == ["Ann"]
    assert "/city/api/figures" in log.read_text()
    assert ann.token not in log.read_text()
