"""The report's numbers agree with each other, and with the JSON."""

import re

import numpy as np
import pytest

import casekit
from tests.support import planted, sheets
from tests.support.report_page import numbers, read, table, words


def generated(seed, panel, people):
    rng = np.random.default_rng(seed)
    frame = planted.corpus(int(rng.integers(200, 400)), seed, yard=0.2, trees_in="C", flips=rng.uniform(0.05, 0.2))
    frame["date"] = [f"2026-{month:02}-10" for month in rng.integers(1, 5, len(frame) - 1)] + ["2026-05-01"]
    columns = {"id": "id", "group": "city", "time": "date"}
    study = casekit.from_frame(frame, classes=planted.CLASSES, columns=columns, judges=planted.JUDGE * panel)
    if panel and seed % 2:
        study.judge(sample=150)
    if people:
        sheets.answer(study, frame, rows=60)
    audit = casekit.to_dict(study.report("report.html"))
    return study, audit, read()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("panel", "people"), [(1, 0), (0, 1), (1, 1), (0, 0)], ids=["panel", "people", "both", "neither"]
)
def test_every_figure_has_one_value(seed, panel, people):
    study, audit, page = generated(seed, panel, people)
    top, everything = words(page.css_first("#findings")), words(page.body)
    confirmed, suspected = audit["confirmed"], audit["suspected"]
    assert confirmed + suspected == audit["probably_wrong"] and confirmed == (audit["human"] or {}).get("rejected", 0)
    assert (numbers(r"confirmed (\d+) as wrong", top) or [0]) == [confirmed]
    assert (numbers(r"(\d+) labels? \w+ suspected", top) or [0]) == [suspected]
    assert (numbers(r"Correct (\d+) rows", everything) or [0]) == [confirmed]
    for verdict, count in {"confirmed": confirmed, "suspected": suspected}.items():
        assert len(page.css(f"#rows tr[data-verdict={verdict}]")) == count
    assert (numbers(r"(\d+) labels? may follow a house rule", everything) or [0]) == [
        len(page.css("#rows tr[data-cause=policy]"))
    ]
    assert "100.0% to 100.0%" not in everything and "2026-05" not in table(page, "By period").to_csv()

    if not (panel or people):
        assert "not measured yet" in top and "%" not in top
        assert words(page.css_first("#findings ol b")) == "Measure the rate"
        return
    rate = audit["human"]["corrected"] if people else audit["unsupported"]
    [wrong, labels] = numbers(r"is (?:about )?(\d+) of the (\d+) labels", top)
    assert f"{rate['rate']:.1%}" in top and "not certified" not in everything
    assert (wrong, labels) == (audit["wrong"]["estimate"], audit["labels"])
    assert wrong == pytest.approx(rate["rate"] * labels, abs=1)
    if people:
        assert numbers(r"about (\d+) (?:is|are) still to be found", top) == [wrong - confirmed]

    parts = {part["name"]: part for part in (audit["by_people"] or audit)["by_class"]}
    for row in table(page, "By class").to_dict("records"):
        part = parts[row["class"]]
        shown = row["wrong" if people else "unsupported"]
        if shown == "–":
            assert part["flagged"] and (part["judged"] < 5 or part["unsupported"]["rate"] is None)
        else:
            assert shown == f"{part['unsupported']['rate']:.1%}"
        assert [int(row.get(key, 0)) for key in ("labels", "confirmed", "suspected")] == [
            part[key] for key in ("rows", "confirmed", "suspected")
        ]
    for line in page.css(".worst"):
        part = parts[words(line.css_first("span"))]
        widths = [float(re.search(r"[\d.]+", bar.attributes["style"])[0]) for bar in line.css(".share > *")]
        assert sum(widths) == pytest.approx(100 * part["flagged"] / part["rows"], abs=0.11)

    if panel and not seed % 2:  # a sample has too few such texts for that advice
        [both] = numbers(r"(\d+) texts fit both: ", everything)
        assert table(page, "Classes that are acceptable")["texts"][0] == str(both)
        assert both == round(study.graph().edges[0].weight)


def test_rates_for_half_of_a_file_say_so():
    frame = planted.corpus(300, flips=0.1)
    frame.loc[150:, "truth"] = ""
    casekit.from_frame(frame, **planted.GROUPED).report("report.html")
    page = read()
    assert all("among the answered rows only" in words(title) for title in page.css("#rates summary"))
    assert words(page.css_first("#findings ol b")) == "Measure the rate"
