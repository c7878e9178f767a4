"""The table of rows in a real browser."""

import re
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import casekit
from tests.support import planted
from tests.support.packages import KEYWORDS

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")


def ids(me):
    return re.findall(r"Row (\w+)", me("#lines").inner_text())


def test_a_pattern_is_one_screen_and_a_search_is_one_decision(write, serving):
    frame = planted.corpus(400, yard=0.1).replace({"truth": {"Waste|Trees": "Trees"}})
    frame["text"] += " <img src=/x onerror=alert(1)>"
    Path("ours.py").write_text(KEYWORDS)
    classes = planted.TOPICS | {"Trees": planted.TOPICS["Trees"] + planted.YARD}
    write(frame, classes=classes, columns={"id": "id"}, judges=[{"plugin": "./ours.py", "role": "screen"}])
    casekit.load().judge()
    with serving() as open_tab:
        me = open_tab()
        me.press("p")
        expect(me("#table-question")).to_contain_text("Filed under Waste, but may belong under Trees")
        spared, noisy, *moved = ids(me)
        assert len(moved) > 6 and not me("#lines img").count()
        me.press("ArrowDown", " ", "ArrowDown", "Enter")
        me.page.keyboard.type("noi")
        me.press("Enter")
        expect(me("#selected")).to_have_text(f"{len(moved)} of {len(moved) + 1} rows selected")
        me.press("ArrowRight", "u", "Enter")
        expect(me("#table-message")).to_have_text("Took back your answer: Waste → Trees.")
        me.press("ArrowRight", "ArrowRight")
        expect(me("#table-message")).to_have_text("No row is selected.")
        assert ids(me) == [spared]
        expect(me("#entries small")).to_have_text([f"{len(moved)} rows: Waste → Trees", f"Row {noisy}: Waste → Noise"])
        labels = casekit.load().fix().frame.set_index("id")["label"]
        assert labels[[spared, noisy, *moved]].tolist() == ["Waste", "Noise", *["Trees"] * len(moved)]

        me.page.set_viewport_size({"width": 390, "height": 700})
        me.press("t", "PageDown")
        expect(me("#pages")).to_contain_text("Page 2 of 7")
        expect(me("#table-remark")).to_contain_text("80 rows of the file are hidden")
        me("#filters [name=label]").select_option("Roads")
        expect(me("#lines")).to_have_attribute("aria-busy", "false")
        me("#select-all").check()
        [selected] = re.findall(r"of (\d+) rows", me("#selected").inner_text())
        me.page.get_by_role("button", name="We file it there").click()
        expect(me("#last")).to_contain_text(f"{selected} rows: kept under Roads as a house rule")
        results = Axe().run(me.page)
        assert not results.violations_count, results.generate_report()
        assert me.page.evaluate("document.documentElement.scrollWidth") <= 390
