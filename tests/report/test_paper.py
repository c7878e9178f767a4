"""What is taken away from the report: printed pages, and rows."""

import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import casekit
from tests.support import planted

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")


def opened(browser):
    page = browser.new_page()
    page.goto(Path("report.html").resolve().as_uri())
    return page


def test_the_download_has_the_filtered_rows_masked_and_as_text(browser):
    frame = planted.corpus(300, flips=0.1)
    wrong = frame.query("flipped and label == 'Water'")
    frame.loc[wrong.index[0], "text"] = '=1+1, "Łódź"\ncall 808-555-0100'
    casekit.from_frame(frame, **planted.GROUPED).report("report.html")
    page = opened(browser)
    page.select_option("[name=label]", "Water")
    page.select_option("[name=verdict]", "suspected")
    with page.expect_download() as download:
        page.click("#download")

    assert Path(download.value.path()).read_bytes().startswith(b"\xef\xbb\xbf")
    rows = pd.read_csv(download.value.path(), dtype="str").set_index("id")
    assert dict(rows["group"]) == dict(zip(wrong["id"].astype(str), wrong["city"], strict=True))
    assert rows["text"][str(wrong["id"].iloc[0])].split() == ["'=1+1,", '"Łódź"', "call", "[phone]"]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext on the PATH")
def test_a_crowded_first_screen_is_one_page_and_a_codebook_is_not_printed(browser):
    name = "Specjaliści do spraw sprzedaży z wyłączeniem technologii informacyjnych"
    codes = [f"{top}{middle}{last}" for top in "123" for middle in "123" for last in range(1, 10)]
    entries = sorted({code[:length] for code in codes for length in (1, 2, 3)})
    pd.DataFrame({"code": entries, "name": [f"{name} {code}" for code in entries]}).to_csv("book.csv", index=False)
    truth = pd.Series(["111", "112", "121", "211", "311"] * 200)
    is_wrong = (truth.index % 7 == 0) | (truth.index >= 800) & (truth.index % 2 == 0)
    frame = pd.DataFrame({"truth": truth, "label": truth.mask(is_wrong, truth.shift(fill_value="311"))})
    frame["text"] = [f"job {code} number {row}" for row, code in enumerate(truth)]
    frame["date"] = [f"2026-{1 + row // 200:02}-10" for row in frame.index]
    by = {f"desk {k}": pd.Series(frame.index % 7 == 0).map({True: name, False: "others"}) for k in range(6)}
    settings = {"rubric": "book.csv", "columns": {"time": "date"}, "judges": planted.JUDGE, "strip": False}
    audit = casekit.from_frame(frame.assign(**by), **settings).report("report.html", by=[*by])

    rates = pd.Series(is_wrong).groupby(frame["label"].str[0]).mean()
    assert {part.name[0]: part.unsupported.rate for part in audit.by_top_level} == pytest.approx(dict(rates))
    page = opened(browser)
    last = page.locator(".first li").last.inner_text().split()[-1]
    for size in ("A4", "Letter"):
        page.pdf(path="report.pdf", format=size)
        text = subprocess.run(["pdftotext", "report.pdf", "-"], capture_output=True, text=True, check=True).stdout
        first, second, *_ = text.split("\f")
        assert "By desk 5" in first and "2026-05" in first and last in first
        assert second.startswith("All advice")
        assert "By top-level group" in text and "The class list" not in text
