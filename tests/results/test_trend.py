"""The rate by period, and changes in it."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

import casekit
from casekit.results.trend import _smaller_tail
from tests.support import planted
from tests.support.planted import month


def test_a_rise_is_found_and_placed(cli, write):
    march = month(3)
    march.loc[march.index[march["label"] == "Roads"][:50], "label"] = "Water"
    frame = pd.concat([month(1), month(2), march], ignore_index=True)
    frame.loc[0, "date"] = "soon"
    write(frame, columns={"time": "date"}, classes=planted.CLASSES, judges=planted.JUDGE)

    audit = cli("audit", "--json")
    assert [period["name"] for period in audit["by_period"]] == ["2026-01", "2026-02", "2026-03"]
    assert [(change["name"], change["direction"]) for change in audit["changes"]] == [(None, "rose"), ("Water", "rose")]
    assert "1 rows have no readable date" in audit["notes"][0]

    cli("report")
    assert "The rate by period" in Path("report.html").read_text(encoding="utf-8")


def test_chance_is_seldom_called_a_change():
    def changes(seed):
        frame = pd.concat([month(number, 0.1, 150, seed) for number in (1, 2)])
        return (
            casekit.from_frame(frame, columns={"time": "date"}, classes=planted.CLASSES, judges=planted.JUDGE)
            .audit()
            .changes
        )

    assert sum(bool(changes(seed)) for seed in range(40)) <= 2


def test_ambiguous_dates_cost_only_the_periods(cli, write):
    frame = planted.corpus(40).assign(date=["01/02/2026", "03/04/2026"] * 20)
    write(frame, columns={"time": "date"}, classes=planted.CLASSES, judges=planted.JUDGE)
    audit = cli("audit", "--json")

    assert audit["by_period"] == []
    assert "dayfirst" in audit["notes"][0]
    assert audit["judged"] == 40


def misfiled(month, rate):
    frame = planted.corpus(300, flips=rate)
    return frame.assign(id=month + frame["id"], text=frame["text"] + f" {month}", date=f"2026-{month}-15")


def changes_of(frame):
    study = casekit.from_frame(frame, classes=planted.CLASSES, columns={"time": "date"}, judges=planted.JUDGE)
    return study, [(change.period, change.direction) for change in study.audit().changes if change.name is None]


def test_a_stray_date_hides_no_rise():
    frame = pd.concat([misfiled("01", 0.02), misfiled("02", 0.28), misfiled("03", 0).head(1)], ignore_index=True)
    assert changes_of(frame)[1] == [("2026-02", "rose")]


def test_a_corrected_month_does_not_make_the_next_a_rise():
    january = misfiled("01", 0.2)
    corrected = changes_of(january)[0].fix(accept="panel", columns=False).frame
    assert (corrected["label"] != january["label"]).mean() > 0.1
    assert changes_of(pd.concat([corrected, misfiled("02", 0.2)], ignore_index=True))[1] == []


@given(st.integers(1, 3000), st.integers(1, 3000), st.floats(0, 1), st.floats(0, 1))
def test_fishers_tail_is_scipys(rows, other_rows, share, other_share):
    hits, other_hits = round(share * rows), round(other_share * other_rows)
    chance = hypergeom(rows + other_rows, hits + other_hits, rows)
    expected = min(chance.cdf(hits), chance.sf(hits - 1))
    assert _smaller_tail(hits, rows, other_hits, other_rows) == pytest.approx(expected, abs=1e-9)
