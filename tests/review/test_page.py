"""The review page in a real browser."""

import re
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import casekit
from casekit.output.layout import percent
from casekit.review.server import review_server
from tests.support import planted
from tests.support.packages import KEYWORDS
from tests.support.page import opened
from tests.support.sheets import answer

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
MARKUP = '<img src="/x" onerror="document.title=1"><script>document.title=2</script>'
UNUSED = {"Müll": {"code": "M-17", "parent": "Stadt"}, "Strasse": "", "Side street": "", "Restrooms": ""}


@pytest.fixture
def frame(write):
    """A keyword screen that reads yard waste as Trees. It is filed under Waste, and belongs under Trees."""
    frame = planted.corpus(400, yard=0.08, flips=0.12).replace({"truth": {"Waste|Trees": "Trees"}})
    Path("ours.py").write_text(KEYWORDS)
    classes = planted.TOPICS | {"Trees": planted.TOPICS["Trees"] + planted.YARD} | UNUSED
    frame["text"] += f" {MARKUP} call 808-555-0100"
    write(frame, classes=classes, columns={"id": "id"}, judges=[{"plugin": "./ours.py", "role": "screen"}])
    casekit.load().judge()
    return frame.set_index("id")


class Reviewer:
    def __init__(self, browser, address, name):
        self.page, self.faults = browser.new_page(), []
        self.page.on("pageerror", self.faults.append)
        self.page.on("request", lambda request: request.url.startswith(address[:17]) or self.faults.append(request.url))
        self.page.goto(address)
        if name:
            self.page.locator("#name").fill(name)
            self.page.keyboard.press("Enter")
        self.wait()

    def __call__(self, selector):
        return self.page.locator(selector)

    def wait(self):
        expect(self("#work")).to_have_attribute("aria-busy", "false")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait()

    def search(self, text):
        self.press("/")
        self.page.keyboard.type(text)

    @property
    def ids(self):
        return re.findall(r"Row (\w+)", " ".join(self("#texts small").all_inner_texts()))

    def answer(self, frame, rows=1):
        """In Measure, truthfully, with a digit and Enter. Returns the ids."""
        ids = []
        for _ in range(rows):
            ids += self.ids
            choices = [choice.split("\n")[1] for choice in self("#choices button").all_inner_texts()]
            place = [choice.startswith(frame["truth"][ids[-1]]) for choice in choices].index(True)
            self.press(str(1 + place), "Enter")
            if self("#question.second-look").count():
                assert self.ids == ids[-1:]
                self.press("ArrowRight")
        return ids


@pytest.fixture
def serving(browser):
    """Serve the corpus, and give a function that opens a tab on it."""

    @contextmanager
    def serve(reviewer=None):
        tabs = []

        def open_tab(name="Model"):
            tabs.append(Reviewer(browser, address, name))
            return tabs[-1]

        with opened(casekit.load()) as session:
            server, address = review_server(session, 0, reviewer)
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield open_tab
            finally:
                for tab in tabs:
                    tab.page.close()
                server.shutdown()
        assert not [fault for tab in tabs for fault in tab.faults]

    return serve


def human():
    return casekit.load().headline().human


def test_from_the_first_answer_to_the_corrected_file(frame, serving):
    with serving() as open_tab:
        me = open_tab()
        assert MARKUP in me("#texts").inner_text() and "[phone]" in me("#texts").inner_text()
        me.press("Enter")
        expect(me("#message")).to_contain_text("Nothing is ticked")
        me.answer(frame, 28)
        expect(me("#outlook")).to_contain_text("2 to go")
        me.answer(frame, 4)
        expect(me("#headline")).to_contain_text(f"{percent(human().corrected.rate)} of labels are wrong")
        me.press("w", "ArrowRight")
        with me.page.expect_download() as download:
            me.press("d")
        fixed = pd.read_csv(download.value.path(), index_col="id")
        assert me.page.title() == "casekit review"

    changed = fixed["casekit_source"] == "human"
    assert changed.sum() == human().rejected > 0 and fixed["label"][changed].equals(frame["truth"][changed])


def test_any_answer_can_be_reopened_and_undo_says_what_it_took_back(frame, serving):
    with serving() as open_tab:
        me = open_tab()
        first, *_, last = me.answer(frame, 24)
        me.press("1", "u")
        expect(me("#message")).to_contain_text("Took back the change to")
        assert human().reviewed == 24

        me.press("u")
        expect(me("#message")).to_contain_text(f"Took back your answer on this row: {frame['truth'][last]}")
        assert me.ids == [last]

        me.press("h")
        me.page.keyboard.type(f"{first} {frame['text'][first][:25]}")
        expect(me("#entries li")).to_have_count(1)
        me.press("Enter", "Enter")
        assert me.ids == [first]
        expect(me("#choices [aria-pressed=true]")).to_contain_text(frame["truth"][first])
        me.press("c")

    rows = casekit.load().rows().query("source == 'human'").set_index("id")
    assert (len(rows), rows["verdict"][first]) == (23, "undecided")


def test_no_row_is_decided_unseen(frame, serving):
    with serving() as open_tab:
        me, held = open_tab(), []
        me.page.route("**/api/next", lambda route: held.append(route))
        me.page.keyboard.press("w")
        me.page.keyboard.press("ArrowRight")
        expect(me("#work")).to_have_attribute("aria-busy", "true")
        while not held:
            me.page.wait_for_timeout(10)
        held[0].continue_()
        me.wait()
        assert human() is None

        me.page.get_by_role("button", name="Keep").dblclick(delay=150)
        me.wait()
    assert human().reviewed == 1


def test_it_follows_the_store_the_data_and_the_settings(frame, serving):
    with serving() as open_tab:
        me = open_tab()
        answer(casekit.load(), frame, rows=60)
        expect(me("#headline")).to_contain_text(percent(before := human().corrected.rate))

        casekit.load().fix("fixed.csv")
        settings = Path("corpus.yaml").read_text()
        Path("corpus.yaml").write_text("data: [")
        expect(me("#problem")).to_contain_text("out of date")
        Path("corpus.yaml").write_text(settings.replace("rows.csv", "fixed.csv").replace("Restrooms", "Toilets"))
        assert human().corrected.rate < before
        expect(me("#headline")).to_contain_text(percent(human().corrected.rate))
        me.search("toil")
        expect(me("#classes li")).to_have_text("Toilets")


def test_two_reviewers_get_different_rows_and_share_a_few(frame, serving):
    with serving() as open_tab:
        ann, bo = open_tab("Ann"), open_tab("Bo")
        for _ in range(20):
            ann.answer(frame), bo.answer(frame)
    assert 35 <= human().reviewed < 40

    with serving("Cy") as open_tab:
        me = open_tab(None)
        me.page.evaluate("sessionStorage.setItem('reviewer', 'Ann')")
        me.page.reload()
        expect(me("#reviewer")).to_have_text("Cy")


def test_search_takes_other_spellings_codes_and_parents_and_keys_suit_any_layout(frame, serving):
    with serving() as open_tab:
        me = open_tab()
        for typed, found in {"Muell": "Müll", "m-17": "Müll", "stadt": "Müll", "Straße": "Strasse"}.items():
            me.search(typed)
            expect(me("#classes li")).to_contain_text([found])
            me.press("Escape")
        me.search("str")
        expect(me("#classes li")).to_have_text(["Strasse", "Side street", "Restrooms"])
        me.page.keyboard.type("zz")
        expect(me("#matches")).to_have_text("No class matches.")
        me.press("Escape")

        for event in [{"key": "ń", "code": "KeyN", "altKey": True}, {"key": "&", "code": "Digit1"}]:
            me("body").dispatch_event("keydown", event)
        me("body").dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
        expect(me("#choices button").first).to_have_attribute("aria-pressed", "true")
        me("#texts p").click(click_count=3)
        me.press("Control+c")
        assert "at number" in me.page.evaluate("String(getSelection())")
    assert human() is None


def test_a_row_left_out_of_a_pattern_stays_out(frame, serving):
    with serving() as open_tab:
        me = open_tab()
        me.press("p")
        expect(me("#question")).to_contain_text("Filed under Waste, and reads as Trees")
        group = me.ids
        me.press("2", "ArrowRight")
    with serving() as open_tab:
        me = open_tab()
        me.press("p")
        while me.ids:
            assert group[1] not in me.ids
            me.press("ArrowLeft")

    labels = casekit.load().fix().frame.set_index("id")["label"]
    assert labels[group].tolist() == ["Trees", "Waste", *["Trees"] * 4] and not human().set_aside


def test_with_several_labels_one_can_be_added_or_removed(write, serving):
    frame = planted.several().set_index("id")
    write(frame.reset_index(), columns={"id": "id"}, **planted.PLAIN)
    with serving() as open_tab:
        me = open_tab()
        me.press("w")
        [row] = me.ids
        expect(me("#choices [aria-pressed=true]")).to_have_count(3)
        [first, *rest], [added] = me.page.evaluate("[page.item.labels, page.choices.slice(3, 4)]")
        me.press("1", "4", "Enter")

    [change] = casekit.load().fix().changes
    assert (change.before, change.after, {first, *rest}) == (first, added, set(frame["label"][row]))


@pytest.mark.parametrize("width", [1280, 375])
def test_it_is_accessible_and_fits_the_screen(frame, serving, width):
    with serving() as open_tab:
        me = open_tab()
        me.page.set_viewport_size({"width": width, "height": 700})
        me.answer(frame)
        for key in "wpm/":
            me.press(key)
            results = Axe().run(me.page)
            assert not results.violations_count, results.generate_report()
            assert me.page.evaluate("document.documentElement.scrollWidth") <= width
        expect(me("#texts p")).to_be_in_viewport()


def test_after_a_hand_over_a_reload_keeps_the_new_reviewer_and_a_new_tab_asks(frame, serving):
    with serving("Dana") as open_tab:
        tab = open_tab(None)
        tab.page.keyboard.press("r")
        tab("#name").fill("Eli")
        tab.press("Enter")
        tab.page.reload()
        tab.wait()
        tab.answer(frame)
        expect(open_tab("Fay")("#reviewer")).to_have_text("Fay")
    assert human().reviewers == ["Eli"]


def test_a_slip_comes_back_with_its_label_and_one_key_keeps_that(frame, serving):
    with serving() as open_tab:
        me = open_tab()
        [row] = me.ids
        me.press("n")
        expect(me("#question")).to_contain_text(f"Second look. This is filed under {frame['label'][row]}")
        expect(me("#remark")).to_have_text("Model ticked no class.")
        me.press("u")
        expect(me("#message")).to_contain_text("your first answer stays")
        me.page.reload()
        me.wait()
        assert me.ids == [row] and not Axe().run(me.page).violations_count
        me.press("ArrowLeft")
        assert me.ids != [row] and not me("#question.second-look").count()
    assert (human().rejected, human().overturned) == (0, 1)
