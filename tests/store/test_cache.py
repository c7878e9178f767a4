"""The cache changes how long a command takes, and nothing else."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casekit
from casekit.corpus.cleaning import stripping
from casekit.corpus.derived import hash_of
from casekit.quality import out_of_sample
from tests.support import planted

FRAME = pd.concat([planted.month(number, 0.15, 120) for number in (1, 2)], ignore_index=True)
FRAME = FRAME.assign(text="[" + FRAME["label"] + "] " + FRAME["text"], truth=FRAME["truth"].where(FRAME.index % 9 > 0))
SETTINGS = planted.PLAIN | {"columns": {"time": "date", "group": "city"}}
EDITS = {
    "text": (FRAME.assign(text=FRAME["text"].str.replace("oak", "bin")), {}),
    "label": (FRAME.assign(label=FRAME["label"].mask(FRAME.index < 40, "Noise")), {}),
    "order": (FRAME[::-1], {}),
    "judge": (FRAME.assign(truth=FRAME["label"]), {}),
    "group": (FRAME.assign(city=FRAME["native"]), {}),
    "classes": (FRAME, {"classes": planted.CLASSES[::-1]}),
    "strip": (FRAME, {"strip": False}),
}


def results():
    study = casekit.load()
    return casekit.to_dict(study.audit()), casekit.to_dict(study.floors()), study.rows().to_csv()


@pytest.mark.parametrize("edit", EDITS)
def test_after_any_edit_results_are_those_without_a_cache(write, edit):
    write(FRAME, **SETTINGS)
    casekit.load().judge()
    frame, settings = EDITS[edit]
    write(frame, **SETTINGS | settings)
    with_the_cache = results()
    Path(".casekit/cache.sqlite").unlink()
    assert results() == with_the_cache


def test_after_judge_an_audit_fits_nothing_and_a_damaged_cache_only_costs_time(write, monkeypatch):
    write(FRAME, **SETTINGS)
    casekit.load().judge()
    with monkeypatch.context() as patch:
        patch.setattr(out_of_sample, "out_of_sample_scores", None)
        patch.setattr(out_of_sample, "Ridge", None)
        patch.setattr(stripping, "leak_patterns", None)
        audit = casekit.load().audit()
    Path(".casekit/cache.sqlite").write_bytes(b"junk" * 2000)
    assert casekit.to_dict(casekit.load().audit()) == casekit.to_dict(audit)


@given(*[st.lists(st.text("ab", max_size=2), max_size=3)] * 2, st.integers(0, 2))
def test_different_texts_have_different_hashes_however_they_are_sliced(first, second, start):
    one, other = pd.Series(first + second, dtype="str"), pd.Series(second + first, dtype="str")
    for a, b in [(one, other), (one[start:], one[: len(one) - start]), (np.array(first), np.array(second))]:
        assert list(a) == list(b) or hash_of(a) != hash_of(b)
