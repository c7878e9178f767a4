"""The review page in a real browser."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import casekit
from casekit.display import percent
from tests.support import planted
from tests.support.packages import KEYWORDS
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


def human():
    return casekit.load().headline().human


def test_from_the_first_answer_to_the_corrected_file(frame, serving):
    with serving() as open_tab:
        me = open_tab()
        assert MARKUP in me("#texts").inner_text() and "[phone]" in me("#texts").inner_text()
        me.press("Enter")
        expect(me("#message")).to_contain_text("Nothing is ticked")
        me.answer(frame, 28)
        expect(me("#outlook")).to_contain_text("about 2 more answers")
        me.answer(frame, 4)
        expect(me("#headline")).to_contain_text(f"About {human().left.estimate} mistakes are left")
        me.press("w", "ArrowRight")
        with me.page.expect_download() as download:
            me.press("d")
        fixed = pd.read_csv(download.value.path(), index_col="id")
        expect(me("#findings")).to_contain_text(f"has all 400 rows, with {human().rejected} changed")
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

        me.press("u", "Enter")
        expect(me("#message")).to_contain_text(f"Took back your answer: ticked {frame['truth'][last]}")
        assert me.ids == [last]

        me.press("h")
        me.page.keyboard.type(f"{first} {frame['text'][first][:25]}")
        expect(me("#entries li")).to_have_count(1)
        me.press("Enter", "Enter")
        assert me.ids == [first]
        expect(me("#choices [aria-pressed=true]")).to_contain_text(frame["truth"][first])
        me.press("Escape")
        assert me.ids != [first]
        me("#entries button").click()
        me.wait()
        me.press("c", "Enter")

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
        expect(me("#outlook")).to_contain_text(percent(before := human().corrected.rate))

        casekit.load().fix("fixed.csv")
        settings = Path("corpus.yaml").read_text()
        Path("corpus.yaml").write_text("data: [")
        expect(me("#problem")).to_contain_text("out of date")
        me.page.reload()  # which asks for the classes again, as the page does whenever the corpus has been read anew
        expect(me("#problem")).to_contain_text("out of date")
        Path("corpus.yaml").write_text(settings.replace("rows.csv", "fixed.csv").replace("Restrooms", "Toilets"))
        assert human().corrected.rate < before
        expect(me("#outlook")).to_contain_text(percent(human().corrected.rate))
        me.search("toil")
        expect(me("#classes li").first).to_have_text("Toilets")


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
        spellings = {
            "Muell": "Müll",
            "m-17": "Müll",
            "stadt": "Müll",
            "Straße": "Strasse",
            "sidestreets": "Side street",
        }
        for typed, found in spellings.items():
            me.search(typed)
            expect(me("#classes li")).to_contain_text([found])
            me.press("Escape")
        me.search("str")
        expect(me("#classes li")).to_have_text(["Strasse", "Side street", "Restrooms", "Add “str” as a new category…"])
        me.page.keyboard.type("zz")
        expect(me("#matches")).to_have_text("No category matches.")
        me.press("Escape")

        for event in [{"key": "ń", "code": "KeyN", "altKey": True}, {"key": "&", "code": "Digit1"}]:
            me("body").dispatch_event("keydown", event)
        me("body").dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
        expect(me("#choices button").first).to_have_attribute("aria-pressed", "true")
        me("#texts p").click(click_count=3)
        me.press("Control+c")
        assert "at number" in me.page.evaluate("String(getSelection())")
    assert human() is None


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

        labels, proposal = me.page.evaluate("[page.item.labels, page.item.proposal]")
        unticked = next(name for name in labels if name in proposal)
        me.press(str(1 + labels.index(unticked)), "ArrowRight")
        expect(me("#last b")).to_contain_text(proposal[-1])
        expect(me("#last b")).not_to_contain_text(unticked)
        me.press("u", "Enter")

    [change] = casekit.load().fix().changes
    assert (change.before, change.after, {first, *rest}) == (first, added, set(frame["label"][row]))


@pytest.mark.parametrize("width", [1280, 390])
def test_it_is_accessible_and_fits_the_screen(frame, serving, width):
    with serving() as open_tab:
        me = open_tab("A reviewer whose name goes on and on, as some do")
        me.page.set_viewport_size({"width": width, "height": 700})
        me.answer(frame)
        for key in "wpm/":
            me.press(key)
            results = Axe().run(me.page)
            assert not results.violations_count, results.generate_report()
            assert me.page.evaluate("document.documentElement.scrollWidth") <= width
        me.page.evaluate("scrollTo(0, 0)")
        for part in [me("#texts p"), *me("nav button").all(), me("#last")]:
            expect(part).to_be_in_viewport(ratio=0.99)


def test_after_a_hand_over_a_reload_keeps_the_new_reviewer_and_a_new_tab_asks(frame, serving):
    with serving("Dana") as open_tab:
        tab = open_tab(None)
        tab.press("r", "Escape")
        expect(tab("#work")).to_be_visible()
        tab.press("r")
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
        me.press("n", "Enter")
        expect(me("#question")).to_contain_text(f"Second look. This is filed under {frame['label'][row]}")
        expect(me("#remark")).to_have_text("Model ticked no category.")
        me.press("u", "Enter")
        expect(me("#message")).to_contain_text("your first answer stays")
        me.page.reload()
        me.wait()
        assert me.ids == [row] and not Axe().run(me.page).violations_count
        me.press("ArrowLeft")
        assert me.ids != [row] and not me("#question.second-look").count()
    assert (human().rejected, human().overturned) == (0, 1)


def test_stray_typing_stores_nothing_and_a_failed_answer_stays_in_sight(frame, serving):
    with serving() as open_tab:
        me = open_tab()
        me.press("w")
        [row] = me.ids
        for stray, delay in [("fence", 0), ("no car", 0), ("12 main", 0), ("cn", 450), ("up", 450)]:
            me.page.keyboard.type(stray, delay=delay)
            expect(me("#search")).to_have_value(stray.lstrip("12 "))
            me.press("Escape")
        assert me.ids == [row] and human() is None

        me.page.route("**/api/answer", lambda route: route.abort(), times=1)
        me.press("ArrowRight")
        for _ in range(2):
            with me.page.expect_response("**/api/figures"):
                expect(me("#error")).to_contain_text("nothing new is saved")
        me.press("ArrowRight")
        expect(me("#error")).to_be_hidden()
        expect(me("#last")).to_contain_text(f"Row {row}: {frame['label'][row]} → {frame['truth'][row]}")

        other = open_tab()
        other.press("u", "Enter")
        expect(other("#message")).to_contain_text("nothing to undo")
        me.page.reload()
        me.wait()
        me.page.get_by_role("button", name="Undo").click()
        me.wait()
        assert me.ids == [row] and human() is None


def test_it_says_when_to_stop_and_what_comes_next(write, serving):
    frame = planted.corpus(200, flips=0.02)
    write(frame, columns={"id": "id"}, **planted.PLAIN)
    frame = frame.set_index("id")
    wrong = frame["flipped"].sum()
    with serving() as open_tab:
        me = open_tab()
        me.press("w")
        for answered in range(wrong + 19):
            if answered == wrong + 18:
                expect(me("#standing p")).to_have_text("2 of the last 20 rows here needed a change.")
            me.press("ArrowRight" if frame["flipped"][me.ids[0]] else "ArrowLeft")
        expect(me("#standing")).to_contain_text("1 of the last 20 rows here needed a change. The likeliest came first")
        expect(me("#counts")).to_have_text(f"{wrong + 19} rows answered, {wrong} changed.")
        me.page.get_by_role("button", name="Next: Measure").click()
        expect(me("#question")).to_contain_text("Tick every category")
        words = me("body").inner_text().lower()
    assert not re.search(r"class|label|catch-all|queue|rubric|decoy|reads as|sample|points", words)


def test_a_class_is_added_filled_and_renamed(write, serving):
    frame = planted.with_catch_all(hidden="Noise")
    write(frame, classes=planted.CLASSES[:4], **planted.CATCH_ALL | {"judges": []})
    settings = Path("corpus.yaml")
    settings.write_text(settings.read_text().replace("- Water", "- Water  # and sewers"))
    noise = set(frame["id"][frame["truth"] == "Noise"])
    with serving() as open_tab:
        me = open_tab()
        me.press("a")
        moved = re.findall(r"Row (\w+)", me("#lines").inner_text())
        me.page.get_by_role("button", name="Add a category for these").click()
        me("[name=name]").fill("=waste")
        me.press("Control+Enter")
        expect(me("#refusal")).to_contain_text("formula")
        me("[name=name]").fill("Noise: loud #1")
        me.press("Control+Enter")
        expect(me("#last")).to_contain_text(f"{len(moved)} rows: Other → Noise: loud #1")
        assert len(moved) > 6 and set(moved) <= noise and "# and sewers" in settings.read_text()
        expect(me("#counts")).to_contain_text(f"{len(moved)} changed")

        settings.write_text(settings.read_text().replace("Noise: loud #1", "Din"))
        expect(me("#lost")).to_contain_text(f"{len(moved)} rows had it. Which has it become?")
        expect(me("#entries")).to_contain_text("(no longer a category)")
        assert '"Noise: loud #1": "NEW NAME"' in " ".join(casekit.load().fix().notes)
        expect(me("#lost select")).to_have_value("")
        me("#lost select").select_option("Din")
        me("#lost").get_by_role("button", name="Save").click()
        expect(me("#entries")).to_contain_text("Other → Din")

    fixed = casekit.load().fix().frame
    assert set(fixed["id"][fixed["label"] == "Din"]) == set(moved)


def test_a_code_is_searched_for_and_not_taken_for_the_numbers_of_choices(write, serving):
    classes = {name: {"code": code} for name, code in zip(planted.CLASSES, [340, 120, 210, 430, 550], strict=True)}
    write(planted.corpus(60), classes=classes, judges=planted.JUDGE)
    with serving() as open_tab:
        me = open_tab()
        for task in "mw":
            me.press(task, "3", "4", "0", "Enter")
            assert me.page.evaluate("[...page.ticked]") == ["Waste"]
    assert human() is None


def test_an_unrelated_title_is_confirmed_by_keyboard_without_answering_the_row(write, serving):
    frame = planted.corpus(60)
    codes = {name: {"code": f"C{number}"} for number, name in enumerate(planted.CLASSES)}
    write(frame.assign(label=[codes[name]["code"] for name in frame["label"]]), classes=codes)
    casekit.load().fix()
    settings = Path("corpus.yaml")
    settings.write_text(settings.read_text().replace("Waste:", "Bins:"))
    with serving() as open_tab:
        me = open_tab()
        row = me.ids
        expect(me("#lost select")).to_have_value("Bins")
        me("#lost select").focus()
        me.press("1", "Tab", "Enter")
        expect(me("#lost")).to_be_empty()
        assert me.ids == row and not me.page.evaluate("page.ticked.size")
    assert '"Waste": "Bins"' in settings.read_text()


def test_a_corpus_with_no_labels_opens_at_sort(write, serving):
    frame = planted.corpus(20).set_index("id", drop=False)
    write(frame[["id", "text"]], classes=planted.TOPICS, columns={"id": "id"}, judges=[])
    with serving() as open_tab:
        me = open_tab()
        expect(me("#queues button")).to_have_text(["O Sort", "T All rows"])
        expect(me("#table-question")).to_contain_text("These have no category")
        row = re.findall(r"Row (\w+)", me("#lines").inner_text())[0]
        me.press("*", "ArrowDown", " ", "ArrowRight")
        expect(me("#standing")).to_contain_text("19 rows are left to sort")
        expect(me("#last")).to_contain_text(f"filed under {frame['truth'][row]}")

    assert casekit.load().fix().frame.set_index("id")["label"][row] == frame["truth"][row]
