"""What the answers in Sort settle, and what they do not."""

import pandas as pd
import pytest

import casekit
from casekit.store.log import Answer
from tests.support import planted
from tests.support.sheets import answer_once

SETTINGS = {"classes": planted.CLASSES, "columns": {"id": "id"}, "judges": [], "exclude": ["Other"]}


def sort(label, choices):
    """Store each reviewer's class for the first row that needs one. None leaves it where it is."""
    study = casekit.load()
    text = int(study.corpus.source_keys[len(study.corpus)])
    accepted = [(who, (name,) if name else ()) for who, name in choices]
    with study._workspace.opened(to_write=True) as store:
        store.log.append(
            Answer(who, text, names, (label, *names), label, "catch-alls", None) for who, names in accepted
        )


@pytest.mark.parametrize("label", ["", "Other"])
@pytest.mark.parametrize(
    "choices, written",
    [
        ([("a", "Trees"), ("b", "Water")], None),
        ([("a", "Trees"), ("a", "Water")], "Water"),
        ([("a", "Trees"), ("b", "Trees"), ("c", "Water")], "Trees"),
        ([("a", "Trees"), ("b", "Water"), ("c", "Water")], "Water"),
        ([("a", "Trees"), ("b", "Water"), ("a", "Trees")], None),
        ([("a", None), ("b", "Water")], "Water"),
        ([("a", "Water"), ("b", "Water"), ("c", None)], "Water"),
    ],
    ids=[
        "tied",
        "one changes their mind",
        "a majority",
        "a second look",
        "a sheet twice",
        "one could not place it",
        "nor a third",
    ],
)
def test_the_last_sorter_does_not_overrule_the_others(write, label, choices, written):
    frame = planted.corpus(40)[["id", "text", "label"]]
    frame.loc[0, "label"] = label
    write(frame, **SETTINGS)
    sort(label, choices)

    fixed = casekit.load().fix(accept="suggested")

    assert fixed.frame["label"][0] == (written or label)
    assert fixed.needing_a_class == (written is None)
    assert ["tied between Trees and Water" in row.why for row in fixed.unresolved_rows] == [True] * (written is None)
    assert not casekit.load()._workspace.evidence().set_aside


def test_labels_that_sort_made_are_measured_as_any_others(write):
    frame = planted.corpus(120)[["id", "text", "truth"]]
    write(frame[["id", "text"]], **SETTINGS)
    slips = frame.index % 5 == 0
    other = frame["truth"].map(lambda name: "Trees" if name == "Water" else "Water")
    answer_once(casekit.load(), frame.assign(truth=frame["truth"].mask(slips, other)), catch_alls=True)
    casekit.load().fix("sorted.csv")
    write(data="sorted.csv", **SETTINGS)
    assert (pd.read_csv("sorted.csv")["label"] != frame["truth"]).sum() == 24

    evidence = casekit.load()._workspace.evidence()
    assert not evidence.review.has_rate
    assert not evidence.set_aside

    answer_once(casekit.load(), frame, "blind.csv", rows=120)
    assert casekit.load()._workspace.evidence().people.today.pending.sum() == 24
