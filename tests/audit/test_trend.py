"""The rate by period, and changes in it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

import casekit
from casekit.audit.contrasts import Sides, possible_starts, shifts, smaller_tail
from casekit.sampling.estimator import Sample, estimate_unknown
from casekit.stats.intervals import Rate, WeightedCounts
from tests.support import planted
from tests.support.planted import month
from tests.support.vendor import classes_of, enum_of


def test_a_rise_is_found_and_placed(cli, write):
    march = month(3)
    march.loc[march.index[march["label"] == "Roads"][:50], "label"] = "Water"
    frame = pd.concat([month(1), month(2), march], ignore_index=True)
    frame.loc[0, "date"] = "soon"
    write(frame, columns={"time": "date"}, classes=planted.CLASSES, judges=planted.JUDGE)

    audit = cli("audit", "--json")
    assert [period["name"] for period in audit["by_period"]] == ["2026-01", "2026-02", "2026-03"]
    assert [(change["name"], change["direction"]) for change in audit["changes"]] == [(None, "rose"), ("Water", "rose")]
    assert "1 row has no readable date" in audit["notes"][0]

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
    assert smaller_tail(hits, rows, other_hits, other_rows) == pytest.approx(expected, abs=1e-9)


def year(wrong_in, class_name="Roads"):
    """In the months `wrong_in`, a third of that class's texts are filed as Water."""
    months = [month(number, 0.04, 200) for number in range(1, 13)]
    for number in wrong_in:
        frame = months[number - 1]
        frame.loc[frame.index[frame["label"] == class_name][:30], "label"] = "Water"
    return pd.concat(months, ignore_index=True)


def test_a_rise_is_dated_to_where_it_began_with_its_class(cli, write):
    write(year(range(7, 13)), columns={"time": "date"}, **planted.PLAIN)
    overall, water = cli("audit", "--json")["changes"]
    assert (overall["since"], overall["period"], overall["classes"]) == ("2026-07", "2026-12", ["Water"])
    assert (water["name"], water["since"]) == ("Water", "2026-07")
    assert "Since 2026-07" in cli("audit")


def test_one_bad_month_is_no_change_of_level(cli, write):
    write(year([5]), columns={"time": "date"}, **planted.PLAIN)
    audit = cli("audit", "--json")
    assert not audit["changes"] and [(spike["period"], spike["classes"]) for spike in audit["spikes"]] == [
        ("2026-05", ["Water"])
    ]
    assert "2026-05 alone was worse" in cli("audit")


def test_a_steady_series_seldom_shifts():
    rng, period = np.random.default_rng(0), np.arange(2400) % 24
    series = [WeightedCounts.of(rng.random(2400) < 0.08, rng.lognormal(0, 0.5, 2400), period, 24) for _ in range(300)]
    assert sum(any(shifts(own, 0.01)) for own in series) <= 6


def test_the_latest_month_can_fail_the_check_that_the_file_passes(cli, write):
    frame = pd.concat([*(month(number, 0.03, 200) for number in range(1, 7)), month(7, 0.4, 200)], ignore_index=True)
    write(frame, columns={"time": "date"}, **planted.PLAIN)
    assert "2026-07, is over the limit" in cli("audit", "--fail-above", "15%")
    cli("audit", "--fail-above", "15%", "--latest", status=3)
    cli("audit", "--fail-above", "50%", "--latest")

    write(
        frame.assign(truth=frame["truth"].mask(frame["date"] > "2026-07", "")),
        columns={"time": "date"},
        **planted.PLAIN,
    )
    assert "not measured" in cli("audit", "--fail-above", "15%", "--latest", status=1)
    write(frame, **planted.PLAIN)
    assert "columns.time" in cli("audit", "--fail-above", "15%", "--latest", status=1)


def test_codes_that_swapped_are_dated_and_texts_that_drift_are_not():
    frame = pd.concat([month(number, 0.05, 100) for number in range(1, 7)], ignore_index=True)
    early = frame["date"] < "2026-04"
    swapped = frame.assign(
        label=frame["label"].mask(early, frame["label"].replace({"Roads": "Water", "Water": "Roads"}))
    )
    advice = casekit.from_frame(swapped, columns={"time": "date"}, **planted.PLAIN).taxonomy()
    [change] = advice.renumbered
    assert change.date == "2026-04-20" and not advice.unclear
    assert [(code.name, code.meant) for code in change.codes] == [("Roads", "Water"), ("Water", "Roads")]

    in_winter = early & (frame["label"] == "Roads")
    drifting = frame.assign(text=frame["text"].mask(in_winter, "snow ice gritting salt " + frame["id"]))
    assert not casekit.from_frame(drifting, columns={"time": "date"}, **planted.PLAIN).taxonomy().renumbered


def test_a_class_that_loses_a_topic_to_a_new_class_has_not_changed_its_meaning():
    frame = pd.concat([month(number, 0, 150) for number in range(1, 7)], ignore_index=True)
    early = frame["date"] < "2026-04"
    frame = frame[~(early & (frame["label"] == "Roads") & (frame.index % 2 > 0))]
    frame = frame.assign(label=frame["label"].mask(early & (frame["label"] == "Water"), "Roads"))
    assert not casekit.from_frame(frame, columns={"time": "date"}, **planted.PLAIN).taxonomy().renumbered


def test_a_rename_that_dates_suggest_does_not_reach_the_prompt(vendor):
    frame = pd.concat([month(number, 0, 50) for number in range(1, 7)], ignore_index=True)
    frame.loc[(frame["date"] < "2026-04") & (frame["label"] == "Roads"), "label"] = "Streets"
    settings = {"classes": [*planted.CLASSES, "Streets"], "columns": {"time": "date"}, "judges": [vendor.judge()]}
    casekit.from_frame(frame, **settings).judge(yes=True)

    assert classes_of(vendor.bodies[0]) == enum_of(vendor.bodies[0]) == settings["classes"]
    assert casekit.from_frame(frame[150:], **settings).plan().calls == 0


@pytest.mark.parametrize(("rows", "skew", "start"), [(400, 0, 6), (400, 0.7, 6), (1200, 0.7, 10), (6000, 0, 3)])
def test_the_range_of_starts_covers_the_true_one(rows, skew, start):
    rng = np.random.default_rng(0)
    ranges = []
    for _ in range(300):
        period = rng.integers(12, size=rows)
        wrong = rng.random(rows) < np.where(period >= start, 0.2, 0.05)
        series = WeightedCounts.of(wrong, rng.lognormal(0, skew, rows), period, 12)
        if (found := shifts(series, 0.01)).starts:
            ranges.append(possible_starts(series, found.last_step(12)))
    first, last = np.transpose(ranges)
    assert np.mean((first <= start) & (start <= last)) >= 0.93
    assert np.median(last - first) <= (0 if rows > 5000 else 4)


def test_a_step_may_lie_in_any_period_without_answers():
    period = np.repeat([0, 1, 4, 5], 500)
    series = WeightedCounts.of(np.arange(2000) % 20 < np.where(period > 1, 8, 1), np.ones(2000), period, 6)
    assert possible_starts(series, shifts(series, 0.01).last_step(6)) == (2, 4)


def test_a_step_is_tested_on_the_estimates_and_seldom_found_by_chance():
    """A proxy knows most wrong labels, so 200 answers say more through the estimator than alone."""
    rng = np.random.default_rng(0)
    period = np.arange(2400) % 12
    chance = np.full(2400, 1 / 12)

    def found(rise):
        weight = rng.lognormal(0, 0.3, 2400)
        wrong = rng.random(2400) < 0.08 + rise * (period >= 6)
        drawn = rng.permutation(2400) < 200
        p_wrong = np.where(wrong ^ (rng.random(2400) < 0.01), 0.9, 0.01)
        sample = Sample(np.arange(2400), p_wrong, chance, drawn, 1.0 * ~drawn, 1 / chance, weight)

        def estimated(sides):
            side = sides[period] % 3
            whole = WeightedCounts.of(wrong & drawn, weight, side, 3).at(slice(2))
            totals = np.array(estimate_unknown(sample, 1.0 * wrong * drawn, side, 3))[:, :2] + whole.hits
            return Sides(tuple(map(Rate.of, *(totals / whole.weight))), whole.weight**2 / whole.squares)

        series = WeightedCounts.of(wrong[drawn], weight[drawn], period[drawn], 12)
        return bool(shifts(series, 0.01).starts), bool(shifts(series, 0.01, estimated).starts)

    assert sum(found(0)[1] for _ in range(300)) <= 3
    alone, assisted = np.sum([found(0.2) for _ in range(60)], axis=0)
    assert assisted > alone
