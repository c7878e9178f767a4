"""An estimate survives use: corrections, deletions, and changes of settings."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casekit
from casekit.sampling.frame import pair_up
from tests.support import planted
from tests.support.planted import PLAIN, month
from tests.support.sheets import answer
from tests.support.truth import corrected, holds


@pytest.mark.parametrize("how", ["relabel", "delete"])
def test_correcting_what_was_flagged_lowers_the_rate_by_exactly_that(how):
    frame = planted.corpus(5000, flips=0.15)
    study = casekit.from_frame(frame, **planted.GROUPED)
    before = study.judge(sample=400).unsupported
    flagged = (study.rows()["verdict"] == "unsupported").sum()
    frame = corrected(frame, study.rows(), how).sample(frac=1, random_state=0)
    audit = casekit.from_frame(frame, **planted.GROUPED).audit()
    assert audit.unsupported.rate == pytest.approx((before.rate * 5000 - flagged) / len(frame))
    assert holds(audit.unsupported, frame) and audit.unsupported.width < 1.05 * before.width
    assert audit.ok and audit.measured and not audit.spent
    assert all(holds(part.unsupported, frame[frame["city"] == part.name]) for part in audit.by_group)
    assert all(holds(part.unsupported, frame[frame["label"] == part.name]) for part in audit.by_class)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["relabel", "delete"])
def test_coverage_after_corrections_among_many_copies_of_each_text(how, tmp_path):
    frame = planted.corpus(200).sample(1200, replace=True, random_state=0, ignore_index=True)
    frame["label"] = frame["label"].mask(np.random.default_rng(0).random(1200) < 0.2, "Waste")
    covered = []
    for seed in range(40):
        (folder := tmp_path / str(seed)).mkdir()
        study = casekit.from_frame(frame, folder, **PLAIN)
        study.judge(sample=300, seed=seed)
        after = corrected(frame, study.rows(), how)
        result = casekit.from_frame(after, folder, **PLAIN).headline()
        covered.append(holds(result.unsupported, after) and result.unsupported.width < 0.1)
    assert np.mean(covered) >= 0.92


@pytest.mark.parametrize("how", ["relabel", "delete"])
@pytest.mark.parametrize("sample", [None, 600])
def test_correcting_what_people_flagged(how, sample):
    frame = planted.corpus(3000, flips=0.2)
    study = casekit.from_frame(frame, **PLAIN)
    study.judge(sample=sample)
    answer(study, frame, rows=200)
    before, rows = study.headline().human.corrected, study.rows()
    frame = corrected(frame, rows[rows["source"] == "human"], how)
    result = casekit.from_frame(frame, **PLAIN).headline()
    assert holds(result.human.corrected, frame) and result.human.corrected.width < 1.1 * before.width
    assert not result.human.set_aside


def test_a_review_after_the_panels_rows_were_corrected_looks_at_the_other_rows_too():
    frame = planted.corpus(3000, flips=0.2)
    study = casekit.from_frame(frame, **PLAIN)
    study.judge(sample=400)
    frame = corrected(frame, study.rows(), "relabel")
    study = casekit.from_frame(frame.assign(model="Waste"), **PLAIN, predictions=["model"])
    answer(study, frame, rows=200)
    assert holds(study.headline().human.corrected, frame)
    board = study.score()
    assert board.models[0].defensible_accuracy is None and "no defensible scores" in board.notes[0]


def test_edits_without_answers_spend_the_sample_and_the_next_draw_keeps_the_answers(cli, write, vendor):
    frame, settings = planted.corpus(600, flips=0.3), {"classes": planted.CLASSES, "judges": [vendor.judge()]}
    write(frame, **settings)
    first = cli("judge", "--sample", 100, "--yes", "--json")
    write(frame := corrected(frame, casekit.load().rows(), "delete"), **settings)
    again = cli("judge", "--sample", 100, "--yes", "--json")
    assert again["calls"] == 0 and holds(again["unsupported"], frame)

    write(frame := frame.assign(label=frame["truth"]), **settings)
    audit = cli("audit", "--json", status=1)
    assert audit["spent"] and not audit["measured"] and holds(audit["unsupported"], frame)
    assert "interval is twice as wide" in cli("audit", status=1)
    renewed = cli("judge", "--sample", 100, "--yes", "--json")
    assert renewed["judged"] == again["judged"] + renewed["calls"] and 50 < renewed["calls"] < first["calls"] + 30
    assert renewed["unsupported"]["high"] < 0.05 and max(vendor.asked.values()) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"mask": True},
        {"classes": [*planted.CLASSES, "Transit"]},
        {"classes": [*planted.CLASSES[:-1], "Sound"], "mapping": {"Noise": "Sound"}},
        {"mapping": {"Noise": "Noise", "Lost": "Waste"}},
    ],
    ids=str,
)
def test_answers_survive_a_change_of_settings(change):
    frame = planted.corpus(400, flips=0.2)
    private = frame.assign(text=frame["text"] + " call 079 123 45 67")
    answer(casekit.from_frame(private, **PLAIN), private)
    before, after = (casekit.from_frame(private, **PLAIN | own).headline().human for own in ({}, change))
    assert after == before and before.reviewed > 80


def test_answers_follow_merged_classes_and_the_rest_are_counted(cli, write):
    frame = planted.corpus(400, yard=0.2, flips=0.2)
    write(frame, **PLAIN)
    answers = answer(casekit.load(), frame)
    cli("graph", "--merge-to", 4)
    merged = cli("audit", "merged-4", "--json")["human"]
    assert merged["reviewed"] == answers and merged["corrected"]["rate"] > 0
    write(frame, **PLAIN, mapping={"Trees": "Waste"})
    assert cli("audit", "--json")["human"]["reviewed"] == answers

    write(frame.replace("Noise", "Sound"), **PLAIN | {"classes": [*planted.CLASSES[:-1], "Sound"]})
    audit, renamed = cli("audit", "--json"), frame["text"][frame["label"] == "Noise"]
    lost = pd.read_csv("sheet.csv")["text"].isin(renamed).sum()
    assert (audit["human"]["reviewed"], audit["human"]["set_aside"]) == (answers - lost, {"label_not_offered": lost})
    assert f"{lost} of people's answers are set aside" in " ".join(audit["notes"])


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), min_size=1, max_size=12), st.data())
def test_pairing_leaves_as_many_rows_unchanged_as_can_be(then, data):
    now = data.draw(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), min_size=1, max_size=12))
    (text, label), (text_now, label_now) = np.array(then).T, np.array(now).T
    origin = pair_up([3 * text + label, text], [3 * text_now + label_now, text_now])
    paired = origin >= 0
    assert len(set(origin[paired])) == paired.sum() and (text[origin] == text_now)[paired].all()
    assert paired.sum() == sum(min((text == t).sum(), (text_now == t).sum()) for t in range(4))
    same = sum(min(then.count(row), now.count(row)) for row in set(now))
    assert (paired & (label[origin] == label_now)).sum() == same


def test_periods_of_a_sample_stay_covered_after_its_rows_are_corrected(tmp_path):
    frame, covered = pd.concat([month(1, 0.1), month(2, 0.3)], ignore_index=True), []
    settings = {"columns": {"id": "id", "time": "date"}, "classes": planted.CLASSES, "judges": planted.JUDGE}
    for seed in range(15):
        (folder := tmp_path / str(seed)).mkdir()
        study = casekit.from_frame(frame, folder, **settings)
        study.judge(sample=150, seed=seed)
        caught = study.rows()["verdict"] == "unsupported"
        fixed = frame.assign(label=frame["label"].mask(caught, frame["truth"]))
        truth = (fixed["label"] != fixed["truth"]).groupby(fixed["date"]).mean()
        periods = casekit.from_frame(fixed, folder, **settings).audit().by_period
        covered += [
            period.unsupported.low <= rate <= period.unsupported.high
            for period, rate in zip(periods, truth, strict=True)
        ]
    assert sum(covered) >= 27
    periods = casekit.from_frame(kept := frame[~caught], folder, **settings).audit().by_period
    assert all(holds(period.unsupported, rows) for period, (_, rows) in zip(periods, kept.groupby("date"), strict=True))
