"""In a real browser: keys store only what was meant, and the page holds still."""

import random
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import casekit
from casekit.display import percent
from tests.support import planted
from tests.support.page import answer_on, opened, settled, truthful

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
WORDS = "ok see you at lunch bye no hi I a 10:30 3pm 2 !! :) ?? ... (brb) in on up can do well 1st #4 thanks, u c n"
LONG = "Anaesthesiologists"


@pytest.fixture
def frame(write):
    frame = planted.corpus(80, flips=0.15)
    frame["text"] += [" and so on" * 12 * (row % 4) for row in frame.index]
    codes = [234, 120, 210, 430, 550]
    classes = {
        name: {"code": code, "description": f"{LONG} look at it, ok"}
        for name, code in zip(planted.CLASSES, codes, strict=True)
    }
    write(frame, classes=classes, columns={"id": "id", "show": ["city"]}, judges=planted.JUDGE)
    return frame.set_index("id")


def ticked(me):
    return me.page.evaluate("[...page.ticked]")


def type_out(me, text):
    """As on a keyboard, where the signs above the digits take Shift."""
    for character in text:
        place = ")!@#$%^&*(".find(character)
        me.page.keyboard.type(character) if place < 0 else me.page.keyboard.press(f"Shift+Digit{place}")


def test_no_stray_prose_stores_an_answer_or_adds_a_class(frame, serving):
    rng = random.Random(0)
    chats = ["ok see you at lunch\nbye\n", "zebra\n\n\n", "ok\n\n", "no\n\n", "!\n", "10:30\n", "1 :)\n", "??\n"]
    for _ in range(12):
        chats.append("".join(" ".join(rng.sample(WORDS.split(), rng.randint(2, 3))) + "\n" for _ in range(2)))
    settings = Path("corpus.yaml").read_text()
    with serving() as open_tab:
        me, stored = open_tab(), []
        me.page.on("request", lambda request: request.url.endswith(("/answer", "/class")) and stored.append(request))
        for task in "mw":
            me.press(task)
            for chat in chats:
                type_out(me, chat)
                assert not stored and not me("dialog[open]").count(), chat
                me.page.keyboard.press("Escape")
        me.page.keyboard.type("zebra")
        me.press("ArrowDown", "Enter")
        expect(me("dialog[open]")).to_contain_text("A new category")
    assert casekit.load().headline().human is None and Path("corpus.yaml").read_text() == settings


def test_prose_at_the_table_neither_undoes_nor_moves_a_row(frame, serving):
    with serving() as open_tab:
        me = open_tab()
        me.press("w", "ArrowLeft", "t")
        expect(me("#table")).to_be_visible()
        type_out(me, "see the menu\n")
        me.wait()
        me.press("ArrowDown", "Enter")
        type_out(me, "ok\n")
        expect(me("#picker")).to_be_visible()
    assert casekit.load().headline().human.reviewed == 1


def test_keys_and_clicks_save_what_is_marked(frame, serving):
    with serving() as open_tab:
        me = open_tab()
        [row], choices = me.ids, me.page.evaluate("page.choices")
        assert "city" not in me("#texts").inner_text() and not me("#texts button").count()
        me.press("2", "3", "4", "Enter", "Enter")
        assert (me.ids, ticked(me)) == ([row], choices[1:4])
        me.press("/", "Enter")
        assert ticked(me) == ["Waste"]
        me.press(str(1 + choices.index("Waste")), "Escape", "2", "3", "4", "Shift+Enter")
        expect(me("#last")).to_contain_text(f"ticked {', '.join(choices[1:4])}")

        me.press("w", "4")
        [row], [marked] = me.ids, ticked(me)
        expect(me("#texts")).to_contain_text(f"city: {frame['city'][row]}")
        expect(me("#texts button")).to_have_text("Note")
        me.press("ArrowRight")
        expect(me("#last")).to_contain_text(f"→ {marked}")

        me.press("r")
        expect(me("#last")).to_be_hidden()
        me.page.evaluate("undoAnswer()")
        me.press("Escape")
        expect(me("#last")).to_contain_text(f"→ {marked}")


def test_a_click_in_a_second_look_only_marks_and_a_tick_does_not_outlive_its_class(frame, serving):
    with serving() as open_tab:
        me = open_tab()
        tabs, [row] = me("#queues").inner_text(), me.ids
        me.press("n", "Enter")
        expect(me("#standing")).to_contain_text("Second look")
        me("#choices button").nth(1).click()
        expect(me("#counts")).to_contain_text("waits for a second look")
        assert me.ids == [row] and len(ticked(me)) == 1 and me("#queues").inner_text() == tabs
        me.press("ArrowLeft", "/", "w", "a", "s", "Enter")
        before = me.ids

        settings = Path("corpus.yaml")
        settings.write_text(settings.read_text().replace("Waste:", "Bins:") + "mapping: {Waste: Bins}\n")
        expect(me("#message")).to_contain_text("This is the same row", timeout=20_000)
        assert me.ids == before and not ticked(me)
        me.press("/", "b", "i", "n", "Enter", "Enter")
        expect(me("#last")).to_contain_text("ticked Bins")


def test_keep_keeps_a_move_to_a_catch_all(write, serving):
    frame = planted.corpus(60, flips=0.1)
    write(frame.assign(label=frame["label"].mask(frame.index < 3, "Other")), **planted.PLAIN | planted.CATCH_ALL)
    with serving() as open_tab:
        me = open_tab()
        me.press("w")
        [row] = me.ids
        me.search("other")
        me.press("Enter", "Enter")
        me("#entries button").click()
        expect(me("#question")).to_contain_text("This was moved to Other")
        me.wait()
        me.press("ArrowLeft")

        settings = Path("corpus.yaml")
        settings.write_text(settings.read_text().replace("- Water", "- Water\n- Parks"))
        me.page.wait_for_function("() => page.classes.has('Parks')")
        me.press("w")
        expect(me("#remark")).to_contain_text("This row is back")
        me.press("ArrowLeft")
    assert casekit.load().fix().frame.set_index("id")["label"][row] == "Other"


@pytest.mark.parametrize("width", [1280, 390])
def test_done_stays_in_one_place_with_nothing_over_it(frame, serving, width):
    with serving() as open_tab:
        me, places = open_tab(), set()
        me.page.set_viewport_size({"width": width, "height": 700})
        for _ in range(6):
            done = me.page.get_by_role("button", name="Done")
            expect(done).to_be_in_viewport(ratio=1)
            box = done.bounding_box()
            corner = [box["x"] + 9, box["y"] + box["height"] - 3]
            assert done.evaluate("(it, corner) => it.contains(document.elementFromPoint(...corner))", corner)
            places.add(box["y"])
            me.answer(frame)
        expect(me("#counts")).to_contain_text("6 rows answered")
        assert len(places) == 1


def test_the_panel_explains_its_count_and_gives_the_rate_of_house_rules(write):
    frame = planted.corpus(100, flips=0.3)
    write(pd.concat([frame, frame.assign(id=frame["id"] + "b")]), columns={"id": "id"}, **planted.PLAIN)
    with opened(casekit.load()) as session:
        answer_on(session, truthful(frame), 32, reason="rule")
        progress = settled(session).progress
    assert progress.done[0].startswith("64 rows answered") and "32 texts" in progress.done[1]
    rule = casekit.load().headline().human.by_rule
    assert f"Another {percent(rule.rate)} follow a house rule" in progress.outlook


def test_an_empty_task_says_where_the_other_mistakes_are(frame, serving):
    with opened(casekit.load()) as session:
        answer_on(session, truthful(frame), 32)
    with serving() as open_tab:
        me = open_tab()
        me.press("x")
        expect(me("#headline")).to_contain_text("left to find")
        expect(me("#standing")).to_contain_text("To find them, go on under Fix worst")
