"""Line-ups, and the floors that they give people."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

import casekit
from tests.support import planted
from tests.support.page import answer_on, opened, truthful
from tests.support.planted import PLAIN
from tests.support.sheets import answer

CHOICES = [f"choice {number}" for number in range(1, 6)]


def many_classes(rows=600, classes=12, flips=0.2):
    rng, words = np.random.default_rng(0), [word for topic in planted.TOPICS.values() for word in topic]
    truth = rng.choice(words[:classes], rows)
    wrong = [rng.choice([word for word in words[:classes] if word != right]) for right in truth]
    text = [f"about {word} at number {i}" for i, word in enumerate(truth)]
    frame = pd.DataFrame({"text": text, "label": np.where(rng.random(rows) < flips, wrong, truth), "truth": truth})
    return frame, {"classes": words[:classes], "judges": planted.JUDGE}


def sheet_of(study, rows):
    study.review_out("sheet.csv", rows=rows)
    return pd.read_csv("sheet.csv", dtype=str, keep_default_na=False).query("item != ''")


def send_back(study, sheet, cells, reviewer="model"):
    sheet.assign(**{"class 1": cells}).to_csv("back.csv", index=False)
    study.review_in("back.csv", reviewer=reviewer)
    return study.headline()


def test_a_lineup_holds_every_copys_label_and_the_right_class_in_no_telling_place():
    frame, settings = many_classes()
    frame = pd.concat([frame, frame[:50].assign(label="oak")], ignore_index=True)
    rows = sheet_of(casekit.from_frame(frame, **settings), 600).merge(frame)

    assert (rows[CHOICES] != "").all(axis=None)
    assert rows[CHOICES].eq(rows["truth"], axis=0).any(axis=1).all()
    places = Counter([*map(list.index, rows[CHOICES].values.tolist(), rows["label"])])
    assert len(places) == 5 and chisquare(list(places.values())).pvalue > 0.01


def test_a_sheet_takes_numbers_and_a_lineup_is_no_whole_set():
    frame, settings = many_classes()
    study = casekit.from_frame(frame, **settings)
    sheet = sheet_of(study, 600)
    with pytest.raises(casekit.InputError, match="'6' is not the number of one of its choices"):
        send_back(study, sheet, "6")

    right = 1 + sheet[CHOICES].eq(sheet.merge(frame)["truth"].to_numpy(), axis=0).to_numpy().argmax(axis=1)
    result = send_back(study, sheet, [f"{number}, {1 + number % 5}" for number in right])

    assert study.rows()["acceptable"].map(len).eq(2).all() and result.human.measured
    assert not study.graph().edges


@pytest.mark.parametrize("classes", [2, 4, 12])
@pytest.mark.parametrize("habit", ["careful", "everything", "one at random", "any at random"])
def test_floors_test_the_reviewer_and_not_the_labels(habit, classes):
    frame, settings = many_classes(classes=classes, flips=0.5)
    study, rng = casekit.from_frame(frame, **settings), np.random.default_rng(0)
    sheet = sheet_of(study, 80)
    numbers = [*map(str, range(1, 1 + min(classes, 5)))]
    cells = {
        "careful": sheet.merge(frame)["truth"].to_numpy(),
        "everything": " ".join(numbers),
        "one at random": rng.choice(numbers, 80),
        "any at random": [" ".join(n for n in numbers if rng.random() < 0.5) or "none" for _ in range(80)],
    }

    human = send_back(study, sheet, cells[habit]).human

    assert human.measured == (habit == "careful")
    assert human.measured or (human.set_aside, study.fix().changed) == ({"reviewer_failed": 80}, 0)


def test_one_who_never_ticks_two_is_told_where_others_do():
    frame = planted.corpus(300, yard=0.4)
    study = casekit.from_frame(frame, **PLAIN)
    answer(study, frame.replace({"truth": {"Waste|Trees": "Trees"}}), rows=50)

    assert any("model always ticks just one class" in note for note in study.headline().notes)


def test_labels_that_an_older_sheet_rejected_by_search_count_but_get_their_second_look_first():
    frame, settings = many_classes(flips=0)
    study = casekit.from_frame(frame, **settings)
    older = sheet_of(study, 60).drop(columns=CHOICES)
    cells = older.merge(frame)["truth"].mask(lambda truth: truth.index < 12, "none").to_numpy()
    result = send_back(study, older, cells)
    assert result.human.measured and result.human.rejected == 12
    assert result.human.second_look == 12

    with opened(study) as session:
        assert answer_on(session, truthful(frame), 0, reviewer="another") == []

    result = study.headline()
    assert (result.human.corrected.rate, result.human.at_random, result.notes) == (0, 60, [])
