"""What a rate says as a user goes on from one month to the next."""

import pandas as pd
import pytest

import casekit
from tests.support import planted
from tests.support.page import answer_on, opened, truthful
from tests.support.planted import PLAIN, month
from tests.support.sheets import answer
from tests.support.studies import EXAMPLE, example_study
from tests.support.truth import holds, wrong

JANUARY, FEBRUARY = month(1, 0.02), month(2, 0.4)
BOTH = pd.concat([JANUARY, FEBRUARY], ignore_index=True)


@pytest.mark.parametrize("judges", [planted.JUDGE, []], ids=["judged", "not judged"])
def test_a_new_month_is_named_as_unmeasured_and_served_first(cli, write, judges):
    write(JANUARY, classes=planted.CLASSES, judges=judges)
    answer(casekit.load(), JANUARY)
    write(BOTH, classes=planted.CLASSES, judges=judges)
    with opened(casekit.load()):
        pass
    human = casekit.load().headline().human
    assert (human.measured, human.scope, human.unmeasured) == (False, "measured rows", len(FEBRUARY))
    assert holds(human.corrected, JANUARY)
    cli("audit", "--fail-above", "10%", status=3 if judges else 1)

    with opened(casekit.load()) as session:
        assert {text for text, _ in answer_on(session, truthful(BOTH), 50)} <= set(FEBRUARY["text"])
    human = casekit.load().headline().human
    assert human.measured and holds(human.corrected, BOTH)


def test_a_few_arrivals_a_day_only_widen_the_bounds():
    frame = planted.corpus(1100, flips=0.1)
    answer(casekit.from_frame(frame[:1000], **PLAIN), frame)
    before = casekit.from_frame(frame[:1000], **PLAIN).headline().human.corrected
    for rows in range(1010, 1101, 10):
        with opened(study := casekit.from_frame(frame[:rows], **PLAIN)):
            human = study.headline().human
        assert human.measured and human.unknown == rows - 1000
        assert human.corrected.high * rows == pytest.approx(before.high * 1000 + rows - 1000)


def test_a_judge_that_was_recorded_on_some_rows_does_not_speak_for_the_rest():
    frame = BOTH.assign(recorded=BOTH["truth"].mask(BOTH.index >= len(JANUARY), ""))
    study = casekit.from_frame(frame, classes=planted.CLASSES, judges=[{"column": "recorded"}])
    assert (study.headline().measured, study.headline().unmeasured) == (False, len(FEBRUARY))
    answer(study, BOTH)
    assert holds(study.headline().human.corrected, BOTH)


def test_a_class_with_one_answer_has_no_rate():
    frame = planted.corpus(2000, flips=0.15)
    frame = frame[(frame["label"] != "Noise") | (frame.index < 100)]
    run = casekit.from_frame(frame, **PLAIN)
    run.judge(sample=100)
    [thin] = [part for part in run.audit().by_class if part.name == "Noise"]
    assert thin.judged < 5 and thin.unsupported.rate is None


def test_a_panel_does_not_confirm_its_own_corrections(cli, write):
    frame = planted.corpus(600, flips=0.1)
    frame["panel"] = frame["truth"].mask(frame.index % 12 == 0, "Noise")
    settings = {"classes": planted.CLASSES, "judges": [{"column": "panel"}]}
    changed = frame["panel"] != frame["label"]
    marks = {"casekit_previous_label": frame["label"][changed], "casekit_source": changed.map({True: "panel"})}
    fixed = frame.assign(label=frame["panel"], **marks)
    write(fixed, **settings)
    audit = cli("audit", "--json")
    assert audit["self_corrected"] == changed.sum() and wrong(fixed) > 0.05
    assert holds(audit["unsupported"], fixed)


def test_corrections_do_not_teach_that_doubtful_labels_are_right():
    study = example_study()
    study.judge()
    worst = study.rows().nsmallest(12, "support")
    suggested = EXAMPLE["label"].mask(EXAMPLE.index.isin(worst.index), worst["suggested"])
    answer(study, EXAMPLE.assign(truth=suggested), worst=12)
    before = study.rows().drop(worst.index)
    after = example_study(EXAMPLE.assign(label=suggested)).rows().drop(worst.index)
    assert (1 - after["support"]).sum() > 0.7 * (1 - before["support"]).sum()


def test_an_open_page_and_a_sheet_share_one_draw():
    frame = planted.corpus(1000, flips=0.2)
    study = casekit.from_frame(frame, **PLAIN)
    with opened(study) as session:
        shown = answer_on(session, truthful(frame), 20)
        answer(study, frame, rows=200)
        shown += answer_on(session, truthful(frame), 40)
    human = study.headline().human
    assert (
        human.at_random
        == human.reviewed
        == len({text for text, _ in shown} | set(pd.read_csv("sheet.csv")["text"]))
        >= 220
    )


def test_an_excluded_class_takes_its_errors_with_it():
    frame = planted.corpus(2000, flips=0.05)
    frame["label"] = frame["label"].mask(frame.index % 5 == 0, "Noise")
    answer(casekit.from_frame(frame, **PLAIN), frame, rows=300)
    human = casekit.from_frame(frame, classes=planted.CLASSES[:-1], exclude=["Noise"], judges=[]).headline().human
    assert human.measured and holds(human.corrected, frame[frame["label"] != "Noise"])
    assert human.corrected.high < 0.12


def test_answering_a_renamed_classs_rows_mends_the_interval():
    frame = planted.corpus(1500, flips=0.1)
    answer(casekit.from_frame(frame, **PLAIN), frame)
    frame = frame.replace("Noise", "Sound")
    study = casekit.from_frame(frame, classes=[*planted.CLASSES[:-1], "Sound"], judges=[])
    assert not study.headline().human.measured
    answer(study, frame, "again.csv", rows=40)
    human = study.headline().human
    assert human.measured and holds(human.corrected, frame) and human.corrected.width < 0.16


def test_answers_that_cannot_tell_give_no_rate(cli, write):
    write(JANUARY, classes=planted.CLASSES, judges=[])
    with opened(casekit.load()) as session:
        answer_on(session, lambda *_: None, 30)
    human = casekit.load().headline().human
    assert (human.measured, human.corrected.rate, human.undecided) == (False, None, 1)
    assert "% of" not in cli("audit", "--fail-above", "10%", status=1)
