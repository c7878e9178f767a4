"""The review page in a real browser, and its server's guards."""

import re
import shutil
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import casekit
from casekit.loading import read_evidence
from casekit.review.server import review_server
from casekit.review.session import ReviewSession
from casekit.store.store import Store
from tests.support import planted
from tests.support.packages import KEYWORDS
from tests.support.truth import holds

MARKUP = '<img src="/x" onerror="document.title=1"><script>document.title=2</script>'


@pytest.fixture
def screened(write):
    """A keyword screen that reads yard waste as Trees. It is filed under Waste, and belongs under Trees."""
    frame = planted.corpus(400, yard=0.08, flips=0.12).replace({"truth": {"Waste|Trees": "Trees"}})
    Path("ours.py").write_text(KEYWORDS)
    classes = planted.TOPICS | {"Trees": planted.TOPICS["Trees"] + planted.YARD}
    frame["text"] += f" {MARKUP} call 808-555-0100"
    write(frame, classes=classes, columns={"id": "id"}, judges=[{"plugin": "./ours.py", "role": "screen"}])
    casekit.load().judge()
    return frame


@contextmanager
def served():
    command = [sys.executable, "-u", "-m", "casekit", "review", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.kill()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_by_keyboard_alone_from_first_answer_to_corrected_file(cli, screened):
    truth = dict(zip(screened["text"].str.replace("808-555-0100", "[phone]"), screened["truth"], strict=True))
    requests, errors = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        texts, keys = page.locator("#texts"), page.keyboard

        def enter(address):
            page.goto(address)
            expect(page.locator("#name")).to_be_focused()
            keys.type("Model\n")

        def press(typed="", key=None):
            before = texts.inner_text()
            keys.press(key) if key else keys.type(typed)
            expect(texts).not_to_have_text(before)
            return before

        with served() as address:
            enter(address)
            first = press("wat\nnoi\n\n")  # a slip of the hand
            press(key="Alt+u")
            assert texts.inner_text() == first and MARKUP in first
            for _ in range(28):
                press(truth[texts.inner_text()][:3] + "\n\n")
            expect(page.locator("#outlook")).to_contain_text("2 to go")
            press("?")
            waiting = texts.inner_text()
        keys.type("was\n\n")
        expect(page.locator("#problem")).to_contain_text("not saved")

        with served() as address:
            enter(address)
            assert texts.inner_text() == waiting
            for _ in range(30):
                press(truth[texts.inner_text()][:3] + "\n\n")
            expect(page.locator("#headline")).to_contain_text("95% interval")
            expect(page.locator("#outlook")).to_contain_text("more answers for")
            press(key="Alt+w")
            assert truth[texts.inner_text()] == page.locator("#question b").last.inner_text()
            press(key="ArrowRight")
            press(key="Alt+p")
            expect(page.locator("#question")).to_contain_text(re.compile(r"\d+ filed as Waste read as Trees"))
            keys.press("Alt+2")
            group = [text.partition(" ")[2].partition(" ")[2] for text in texts.locator("p").all_inner_texts()]
            press(key="ArrowRight")
            page.set_viewport_size({"width": 375, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") <= 375 and page.title() == "casekit review"
    assert not errors and all(url.startswith("http://127.0.0.1:") for url in requests)

    before = cli("audit", "--json")["human"]
    assert (before["at_random"], before["reviewed"], before["reviewers"]) == (58, 59 + 1 + 5, ["Model"])
    fixed = cli("fix", "-o", "fixed.csv", "--json")
    after = pd.read_csv("fixed.csv", keep_default_na=False)
    changed = after["casekit_source"] == "human"
    assert fixed["changed"] == changed.sum() == before["rejected"] and (after["label"] == after["truth"])[changed].all()
    labels = dict(zip(truth, after["label"], strict=True))
    assert [labels[text] for text in group] == ["Trees", "Waste", *["Trees"] * 4]

    Path("corpus.yaml").write_text(Path("corpus.yaml").read_text().replace("rows.csv", "fixed.csv"))
    human = cli("audit", "--json")["human"]
    assert (human["reviewed"], human["rejected"], human["set_aside"]) == (65, 0, {})
    assert human["corrected"]["rate"] == pytest.approx(before["corrected"]["rate"] - fixed["changed"] / 400, abs=0.002)
    assert holds(human["corrected"], after)


@pytest.fixture
def client(screened):
    store = Store(Path(".casekit"))
    with closing(ReviewSession(read_evidence(casekit.load().corpus, store), store)) as session:
        server, address = review_server(session, 0, None)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base, _, token = address.partition("/?token=")
        assert server.server_address[0] == "127.0.0.1"
        with httpx.Client(base_url=base, headers={"X-Token": token}, params={"token": token}, trust_env=False) as own:
            yield own
        server.shutdown()


def test_the_server_wants_its_token_host_and_origin(client):
    given = {"reviewer": "a", "queue": "measure", "rows": [0], "classes": [0]}
    assert "default-src 'none'" in client.get("/").headers["content-security-policy"]
    assert client.get("/", params={"token": "é"}).status_code == 403
    for wrong in ({"X-Token": ""}, {"Host": "other.test"}, {"Origin": "http://other.test"}, {"Origin": "null"}):
        assert client.post("/api/answer", json=given, headers=wrong).status_code == 403
        assert client.get("/api/rubric", headers=wrong).status_code == 403
    for bad in ({"rows": [400]}, {"rows": [-1]}, {"rows": ["0"]}, {"classes": [5]}, {"reviewer": " "}, {"more": 1}):
        assert client.post("/api/answer", json=given | bad).status_code == 400
    assert casekit.load().headline().human is None


def test_measuring_is_blind_and_each_reviewer_undoes_their_own(client):
    def give(reviewer):
        item = client.get("/api/state", params={"queue": "measure"}).json()["item"]
        assert set(item) == {"rows", "texts"}
        client.post(
            "/api/answer", json={"reviewer": reviewer, "queue": "measure", "rows": item["rows"], "classes": None}
        )
        return item

    first, second = give("Ann"), give("Bo")
    assert first != second and client.post("/api/undo", json={"reviewer": "ann"}).json()["item"] == first
    assert "item" not in client.post("/api/undo", json={"reviewer": "Ann"}).json()
    rows = casekit.load().rows().query("source == 'human'")
    assert (rows.index.tolist(), rows["verdict"].tolist()) == (second["rows"], ["undecided"])
