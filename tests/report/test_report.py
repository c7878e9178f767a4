"""The HTML report."""

import shutil
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import casekit
from tests.support import page as review_page
from tests.support import planted
from tests.support.planted import CATCH_ALL, with_catch_all

MARKUP = '<img src="/x" onerror="document.title=1"></td><script>document.title=2</script>'


needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")


@needs_chromium
def test_in_a_browser_it_filters_fits_a_phone_and_runs_no_markup_from_the_data(browser):
    frame = planted.corpus(300, yard=0.2, trees_in="C", flips=0.1).replace("Noise", "<b>Noise", regex=True)
    frame.loc[frame["flipped"].idxmax(), "text"] = f"{MARKUP} call 808-555-0100"
    classes = [name.replace("Noise", "<b>Noise") for name in planted.CLASSES]
    settings = planted.GROUPED | {"classes": classes, "predictions": ["model"]}
    casekit.from_frame(frame.assign(model=frame["label"].shift(fill_value="Waste")), **settings).report("report.html")
    url, requests, errors, page = Path("report.html").resolve().as_uri(), [], [], browser.new_page()
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(url)
    assert page.title() == "The labels of a DataFrame"
    assert page.locator("#boundaries svg").count() == 2
    assert "not supported by their text" in page.inner_text(".lead")

    rows, water = page.locator("#rows tbody tr:visible"), frame.query("flipped and label == 'Water'")
    page.click("#rates a[href$='label=Water']")
    page.select_option("[name=group]", "B")
    page.reload()
    expect(rows).to_have_count(len(water.query("city == 'B'")))
    page.go_back()
    expect(rows).to_have_count(len(water))

    page.select_option("[name=label]", "")
    page.set_viewport_size({"width": 375, "height": 700})
    page.fill("[name=search]", "ONERROR")
    assert rows.count() == 1
    assert f"{MARKUP} call [phone]" in rows.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert {request.partition("#")[0] for request in requests} == {url}
    assert not errors


def follow_every_link(study, browser):
    """Returns the count at each address."""
    study.report("report.html")
    page, verdicts, counts = browser.new_page(), study.rows(), {}
    verdicts["verdict"] = verdicts["verdict"].mask(verdicts["standing"] != "", verdicts["standing"])
    page.goto(Path("report.html").resolve().as_uri())
    for address, text in page.eval_on_selector_all("a", "links => links.map(a => [a.hash, a.textContent])"):
        target, _, query = address.partition("?")
        assert page.locator(target).count() == 1
        if query:
            page.evaluate("address => { location.hash = address }", address)
            counts[query], filters = int(text.replace(",", "")), dict(parse_qsl(query))
            expect(page.locator("#rows tbody tr:not([hidden])")).to_have_count(counts[query])
            if "advice" not in filters:
                ids = [
                    line.split(" · ")[0]
                    for line in page.locator("#rows tr:not([hidden]) td:first-child small").all_text_contents()
                ]
                rows = verdicts
                if filters["verdict"] == "flagged":
                    rows = verdicts.replace({"verdict": {"confirmed": "flagged", "suspected": "flagged"}})
                assert sorted(ids) == sorted(rows["id"][(rows[list(filters)] == pd.Series(filters)).all(axis=1)])
    audit = study.audit()
    assert counts["verdict=suspected"] == audit.suspected
    for part in filter(lambda part: part.suspected, audit.by_class):
        assert counts[f"verdict=suspected&label={part.name}"] == part.suspected
    return counts


@needs_chromium
def test_every_count_leads_to_its_rows_before_and_after_a_review(browser):
    frame = with_catch_all("Noise")
    frame.loc[np.flatnonzero(frame["label"] == "Roads")[:20], "label"] = "Water"
    study = casekit.from_frame(frame, classes=planted.CLASSES, **CATCH_ALL)
    before = follow_every_link(study, browser)
    assert study.taxonomy().suggested in before.values()
    with review_page.opened(study, 0) as session:
        list(review_page.answer_on(session, lambda *_: ["Water"], 5, "fix"))
        list(review_page.answer_on(session, lambda *_: [], 1000, "catch-alls"))
    after = follow_every_link(study, browser)

    assert after["verdict=suspected"] == before["verdict=suspected"] - 5
    assert "rows in the catch-all" not in Path("report.html").read_text("utf-8"), "a person refused every move"


def test_size_is_bounded_and_empty_sections_are_left_out():
    names = [f"{k} " + "<&>" * 60 for k in range(300)]
    rng = np.random.default_rng(0)
    truth = rng.choice(names, 12_000)
    labels = np.where(rng.random(12_000) < 0.25, rng.choice(names, 12_000), truth)
    frame = pd.DataFrame({"text": [f"{i} " + "<" * 700 for i in range(12_000)], "label": labels, "truth": truth})
    casekit.from_frame(frame, classes=names, judges=planted.JUDGE).report("report.html")
    page = Path("report.html").read_text()

    assert len(page.encode()) < 5_000_000
    assert 'id="rows"' in page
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
    cli("report", "--no-texts")
    words = ["secretr", "pothole", "asphalt", "shouting", "drums", "at number"]
    full, bare = (Path(name).read_text(encoding="utf-8") for name in ("report.html", "report-no-texts.html"))

    assert all(word in full for word in words)
    assert not [word for word in words if word in bare]
    assert bare.index("What to do first") < bare.index("check the 20 suspected labels") < bare.index("<h2>Judges")
    assert str(Path.cwd()) not in bare
