"""The HTML report."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import casekit
from tests.support import planted
from tests.support.planted import CATCH_ALL, with_catch_all

MARKUP = '<img src="/x" onerror="document.title=1"></td><script>document.title=2</script>'


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_in_a_browser_it_filters_fits_a_phone_and_runs_no_markup_from_the_data():
    frame = planted.corpus(300, yard=0.2, trees_in="C", flips=0.1).replace("Noise", "<b>Noise", regex=True)
    frame.loc[frame["flipped"].idxmax(), "text"] = f"{MARKUP} call 808-555-0100"
    classes = [name.replace("Noise", "<b>Noise") for name in planted.CLASSES]
    settings = planted.GROUPED | {"classes": classes, "predictions": ["model"]}
    casekit.from_frame(frame.assign(model=frame["label"].shift(fill_value="Waste")), **settings).report("report.html")
    url = Path("report.html").resolve().as_uri()
    requests = []
    errors = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        assert page.title() == "Label audit"
        assert page.locator("svg").count() == 2
        assert "not supported by their text" in page.inner_text(".lead")
        rows = page.locator("#flagged tbody tr:visible")
        assert rows.count() == frame["flipped"].sum()
        page.click("#rates a[data-value=Water]")
        page.select_option("[data-filter=group]", "B")
        assert rows.count() == len(frame.query("flipped and label == 'Water' and city == 'B'")) > 0
        page.click("#actions a[data-value='']")
        page.set_viewport_size({"width": 375, "height": 700})
        page.fill("#search", "ONERROR")
        assert rows.count() == 1
        assert f"{MARKUP} call [phone]" in rows.inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375

    assert requests == [url]
    assert not errors


def test_size_is_bounded_and_empty_sections_are_left_out():
    names = [f"{k} " + "<&>" * 60 for k in range(300)]
    rng = np.random.default_rng(0)
    truth = rng.choice(names, 12_000)
    labels = np.where(rng.random(12_000) < 0.25, rng.choice(names, 12_000), truth)
    frame = pd.DataFrame({"text": [f"{i} " + "<" * 700 for i in range(12_000)], "label": labels, "truth": truth})
    casekit.from_frame(frame, classes=names, judges=planted.JUDGE).report("report.html")
    page = Path("report.html").read_text()

    assert len(page.encode()) < 5_000_000
    assert 'id="flagged"' in page
    assert "Data hash" in page
    assert not [name for name in ("leaderboard", "merges", "policy", "transfer") if f'id="{name}"' in page]


def test_ids_and_groups_are_masked_too():
    frame = planted.corpus(300, yard=0.2, trees_in="C", flips=0.1)
    frame["city"] = frame["city"].map({"A": "ann@example.org", "B": "079 123 45 67", "C": "cy@example.org"})
    frame = frame.assign(id=[f"808-555-{i:04}" for i in range(300)], model=frame["label"])
    casekit.from_frame(frame, **planted.GROUPED, predictions=["model"]).report("report.html")
    page = Path("report.html").read_text()

    assert "[email]" in page
    assert not [private for private in ("example.org", "079 123", "808-555") if private in page]


def test_a_class_whose_only_answers_were_corrected_into_it_is_reported():
    frame = planted.corpus(300, flips=0.1)
    settings = planted.GROUPED | {"classes": [*planted.CLASSES, "Pets"]}
    study = casekit.from_frame(frame, **settings)
    study.judge(sample=100)
    frame.loc[(study.rows()["verdict"] == "unsupported").idxmax(), "label"] = "Pets"
    [pets] = [
        part for part in casekit.from_frame(frame, **settings).report("report.html").by_class if part.name == "Pets"
    ]

    assert pets.judged == 1
    assert Path("report.html").exists()


def test_a_report_without_texts_holds_no_word_of_them(cli, write):
    frame = with_catch_all("Noise")
    frame.loc[np.flatnonzero(frame["label"] == "Roads")[:20], "label"] = "Water"
    write(frame.assign(id="secret" + frame["id"]), classes=planted.CLASSES, **CATCH_ALL)
    cli("report")
    cli("report", "--no-texts", "-o", "bare.html")
    words = ["secretr", "pothole", "asphalt", "shouting", "drums", "at number"]
    full, bare = (Path(name).read_text(encoding="utf-8") for name in ("report.html", "bare.html"))

    assert all(word in full for word in words)
    assert not [word for word in words if word in bare]
    assert bare.index("What to do</h2>") < bare.index("Correct about 20 labels") < bare.index("<h2>Judges")
