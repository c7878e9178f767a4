"""Classes whose name, and codes whose meaning, changed on some day."""

import numpy as np
import pandas as pd
import yaml

import casekit
from benchmarks.product.class_changes import trials
from casekit.quality.out_of_sample import unit_vectors
from casekit.stats.renames import DatedTexts
from tests.support import planted


def dated():
    frame = planted.corpus(400, flips=0)
    return frame.assign(date=pd.date_range("2025-01-01", periods=len(frame)).strftime("%Y-%m-%d"))


def study_of(frame):
    return casekit.from_frame(frame, columns={"time": "date"}, judges=[])


def renamed(*steps):
    frame = dated()
    for day, name in steps:
        frame.loc[(frame["truth"] == "Water") & (frame["date"] >= day), "label"] = name
    return frame


def test_the_printed_lines_map_every_earlier_name_to_the_latest(cli, write):
    frame = renamed(("2025-05-01", "Pipes: mains"), ("2025-10-01", "Utilities"))
    settings = {"columns": {"time": "date"}, "judges": planted.JUDGE}
    write(frame, classes=[*planted.CLASSES, "Pipes: mains", "Utilities"], **settings)
    mapping = yaml.safe_load("\n".join(line for line in cli("taxonomy").splitlines() if line.startswith('"')))
    assert mapping == {"Water": "Utilities", "Pipes: mains": "Utilities"}

    write(frame, classes=sorted({*frame["label"]} - {*mapping}), mapping=mapping, **settings)
    assert cli("audit", "--json")["unsupported"]["rate"] == 0
    assert not cli("taxonomy", "--json")["merges"]


def test_a_guessed_renaming_changes_no_rows_support():
    frame = renamed(("2025-10-01", "Utilities"))
    study = study_of(frame)
    assert study.taxonomy().mapping == {"Water": "Utilities"}
    undated = casekit.from_frame(frame.drop(columns="date"), judges=[])
    assert study.rows()["support"].tolist() == undated.rows()["support"].tolist()


def test_planted_changes_are_found_and_few_others():
    """Classes overlap, a tenth of the labels are wrong, and so the centres are noisy."""
    rng = np.random.default_rng(0)
    truth = rng.integers(12, size=900)
    vectors = rng.normal(size=(12, 64))[truth] + 0.8 * rng.normal(size=(4, 64))[truth % 4]
    vectors += 3 * rng.normal(size=vectors.shape)
    labels = np.where(rng.random(900) < 0.1, rng.integers(12, size=900), truth)
    texts = DatedTexts(unit_vectors(vectors - vectors.mean(axis=0)), labels, rng.integers(365, size=900))

    tally = trials(texts, count=10)
    for kind in ("rename", "swap", "rotation"):
        assert tally[f"{kind} found"] >= 0.8 * tally[f"{kind} planted"] > 0, tally
        assert tally[f"{kind} false"] <= 0.05 * tally[f"{kind} planted"], tally
    assert tally["as it is"] == tally["control false"] == 0


def test_one_topic_that_ends_as_another_begins_is_no_renaming():
    frame = dated()
    late = frame["date"] >= "2025-07-01"
    assert not study_of(frame[np.where(late, frame["label"] != "Water", frame["label"] != "Noise")]).taxonomy().mapping
