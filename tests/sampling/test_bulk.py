"""A decision on many rows at once changes labels and measures nothing."""

import numpy as np
import pytest

import casekit
from tests.support import planted
from tests.support.bulk import decide
from tests.support.page import answer_on, opened, settled, truthful
from tests.support.sheets import answer_once

FRAME = planted.corpus(400, flips=0.125)
WRONG = FRAME[FRAME["flipped"]]
SETTINGS = {"classes": planted.CLASSES, "columns": {"id": "id"}, "judges": []}


@pytest.fixture
def study(write):
    write(FRAME, **SETTINGS)
    return casekit.load()


@pytest.mark.parametrize("why", ["table", "patterns"])
def test_keeping_every_row_measures_calibrates_and_confirms_nothing(study, why):
    before = study.rows()
    decide(study, FRAME["text"], why=why)
    assert not study.headline().measured
    assert study.rows().equals(before)


def test_rows_that_were_kept_in_bulk_are_drawn_in_their_turn_and_count_as_random(study):
    with opened(study) as session:
        in_turn = session.reserved_texts().tolist()
    assert len(in_turn) == 80
    decide(study, FRAME["text"])
    with opened(study) as session:
        shown = answer_on(session, truthful(FRAME), 80)
        assert not settled(session).evidence.people.floors, "these answers were not blind"
    assert [item.texts[0] for _, item in shown] == in_turn
    human = study.headline().human
    assert (human.measured, human.at_random, human.second_look) == (True, 80, 0)
    assert human.corrected.low < FRAME["flipped"].mean() < human.corrected.high
    assert study.fix().changed == human.rejected > 0


def test_a_slip_on_a_label_that_was_seen_gets_its_second_look(study):
    with opened(study) as session:
        tab = session.tab("Ann", "Ann")
        session.note_labels_seen("Ann", session.reserved_texts().tolist())
        first = session.next(tab, "measure")
        session.answer(tab, first.ticket, [next(n for n in first.item.choices if n not in first.item.lineup.recorded)])
        second = session.next(tab, "measure").item
    assert (second.queue, second.texts, study.fix().changed) == ("second-look", first.item.texts, 0)


def test_an_answer_on_one_row_beats_a_move_in_bulk_whichever_came_first(study):
    texts = FRAME["text"][FRAME["label"] != (to := planted.CLASSES[0])][:10].tolist()
    decide(study, texts[:1], why="fix", reviewer="Ann")
    decide(study, texts, to, "Bo"), decide(study, texts, to, "Cy")
    decide(study, texts[1:2], why="fix", reviewer="Bo")
    labels = study.fix().frame.set_index("text")["label"]
    assert (labels[texts] == to).tolist() == [False] * 2 + [True] * 8


@pytest.mark.parametrize("seeds", [1, pytest.param(12, marks=pytest.mark.slow)])
def test_the_interval_covers_after_a_careless_move_in_bulk_and_fix(write, tmp_path, monkeypatch, seeds):
    covered = []
    for seed in range(seeds):
        (folder := tmp_path / str(seed)).mkdir()
        monkeypatch.chdir(folder)
        write(FRAME, **SETTINGS)
        with opened(study := casekit.load(), seed) as session:
            answer_on(session, truthful(FRAME), 50)
        careless = np.random.default_rng(seed).random(len(FRAME)) < 0.04
        decide(study, FRAME["text"][careless], planted.CLASSES[0])
        for name in planted.CLASSES[:2]:
            decide(study, WRONG["text"][WRONG["truth"] == name], name)
        fixed = FRAME.assign(label=study.fix().frame["label"].to_numpy())
        write(fixed, **SETTINGS)
        truth = (fixed["label"] != fixed["truth"]).mean()
        for name in ("first.csv", "second.csv"):  # at once, and after more answers
            rate = casekit.load().headline().human.corrected
            covered.append(rate.low <= truth <= rate.high)
            answer_once(casekit.load(), fixed, name=name, rows=60)
    assert np.mean(covered) >= 0.9
