"""A label is wrong once it is rejected blind and again in view, or blind by two people."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import casekit
from tests.support import planted
from tests.support.page import answer_on, opened, settled, truthful
from tests.support.sheets import answer_once

FRAME = planted.corpus(200, flips=0.2)
SETTINGS = {"classes": planted.CLASSES, "columns": {"id": "id"}, "judges": []}
TRUTH, LABEL = (dict(zip(FRAME["text"], FRAME[column], strict=True)) for column in ("truth", "label"))


@pytest.fixture
def study(write):
    write(FRAME, **SETTINGS)
    return casekit.load()


def text_of(showing):
    return showing.snapshot.evidence.corpus.texts["text"].iloc[showing.item.rows[0]]


def another_class(*names):
    return next(name for name in planted.CLASSES if name not in names)


def send_back(study, path, cells, reviewer):
    sheet = pd.read_csv(path, dtype=str)
    sheet.assign(**{"class 1": sheet["text"].map(cells)}).to_csv("back.csv", index=False)
    study.review_in("back.csv", reviewer=reviewer)


@pytest.fixture
def disputed(study):
    """Ann rejects the wrong labels, and Bo accepts every label."""
    study.review_out("blind.csv", rows=40)
    send_back(study, "blind.csv", TRUTH, "Ann")
    send_back(study, "blind.csv", LABEL, "Bo")
    assert study.headline().human.conflicts > 2
    return study


def test_a_slip_is_shown_again_at_once_and_keeping_the_label_changes_no_blind_figure(study):
    with opened(study) as session:
        answer_on(session, truthful(FRAME), 40)
        tab = session.tab("model", "model")
        while TRUTH[text := text_of(first := session.next(tab, "measure"))] != LABEL[text]:
            answer_on(session, truthful(FRAME), 1)
        session.answer(tab, first.ticket, [slip := another_class(LABEL[text])])
        before = study.headline().human

        second = session.next(tab, "measure")
        assert (text_of(second), second.item.label, second.item.proposal) == (text, LABEL[text], [slip])
        with pytest.raises(casekit.InputError, match="first answer stays"):
            session.undo(tab)
        session.answer(tab, second.ticket, [LABEL[text]])
        _, again = session.undo(tab)
        assert again.item == second.item
        session.answer(tab, again.ticket, [LABEL[text]])
        assert session.reopen(tab, session.history("model")[0]).item.label == LABEL[text]

    after = study.headline()
    assert (before.second_look, after.human.second_look, after.human.overturned) == (1, 0, 1)
    assert after.human.corrected.rate < before.corrected.rate == pytest.approx(after.human.blind.rate)
    assert (after.human.floors, after.human.at_random) == (before.floors, before.at_random)
    assert "By the first answers alone" in repr(after)
    assert study.fix().frame.set_index("text")["label"][text] == LABEL[text]


def test_after_a_sheet_a_rejection_waits_everywhere_for_its_second_look(cli, study):
    answer_once(study, FRAME, rows=200)
    wrong = FRAME["flipped"].sum()
    assert f"{wrong} rows need a second look" in cli("review", "--in", "sheet.csv", "--reviewer", "model")
    rate = study.headline().human.corrected
    assert (rate.low, rate.rate, rate.high) == (0, wrong / 200, wrong / 200)
    assert f"confirm the others, it is {wrong / 200:.1%}" in cli("audit")
    fixed = study.fix()
    assert (fixed.changed, [row.why for row in fixed.unresolved_rows]) == (0, ["it needs a second look"] * wrong)
    assert study.export_targets(unsupported="drop").dropped == 0
    cli("audit", "--fail-above", "5%", status=1)
    cli("audit", "--fail-above", "50%")
    with opened(study) as session:
        assert session.next(session.tab("other", "other"), "measure").item.queue == "second-look"

    cli("review", "--out", "second.csv", "--queue", "second-look")
    send_back(study, "second.csv", dict.fromkeys(TRUTH, "accept"), "model")
    cli("audit", "--fail-above", "5%", status=3)
    assert study.fix().frame["label"].tolist() == FRAME["truth"].tolist()


def with_one_more_tick(path):
    """The truth as a second person might give it, who differs on one text of that sheet."""
    text = next(text for text in pd.read_csv(path)["text"] if TRUTH[text] == LABEL[text])
    return TRUTH | {text: f"{TRUTH[text]}|{another_class(TRUTH[text])}"}


def wrong_on(path):
    return sum(TRUTH[text] != LABEL[text] for text in pd.read_csv(path)["text"])


def test_two_blind_rejections_need_no_second_look(study):
    study.review_out("blind.csv", rows=200)
    send_back(study, "blind.csv", TRUTH, "Ann")
    send_back(study, "blind.csv", with_one_more_tick("blind.csv"), "Bo")
    assert study.headline().human.second_look == 0
    assert "the same answers" not in "".join(study.headline().notes)
    assert study.fix().frame["label"].tolist() == FRAME["truth"].tolist()


@pytest.mark.parametrize("rows", [8, 60])
def test_one_sheet_under_two_names_is_stored_and_skips_no_second_look(cli, study, rows):
    study.review_out("blind.csv", rows=rows)
    send_back(study, "blind.csv", TRUTH, "Ann")
    pd.read_csv("back.csv")[::-1].to_csv("again.csv", index=False)

    said = " ".join(cli("review", "--in", "again.csv", "--reviewer", "Bo").split())

    assert f"Stored {rows} answers" in said and f"Ann and Bo gave the same answers on all {rows} texts" in said
    human = study.headline().human
    assert human.reviewers == ["Ann", "Bo"]
    assert human.second_look == wrong_on("blind.csv") > 0
    assert study.fix().changed == 0


def test_a_repeated_sheet_outvotes_nobody(disputed):
    conflicts = disputed.headline().human.conflicts
    send_back(disputed, "blind.csv", LABEL, "Cy")
    assert disputed.headline().human.conflicts == conflicts


@pytest.mark.parametrize("order", ["A1 B1 A2 B2", "A1 A2 B1 B2", "B2 A1 A2 B1"])
def test_a_repeated_sheet_is_found_among_those_that_two_people_really_answered(study, order):
    for number in "12":
        study.review_out(f"{number}.csv", rows=30, seed=int(number))
    for reviewer, number in order.split():
        send_back(study, f"{number}.csv", with_one_more_tick("1.csv") if reviewer == "B" else TRUTH, reviewer)
    assert study.headline().human.second_look == wrong_on("2.csv") > 0
    assert study.fix().changed == wrong_on("1.csv") > 0


def test_a_repeated_sheet_is_found_in_a_store_that_does_not_tell_sheets_apart(study):
    study.review_out("blind.csv", rows=60)
    for reviewer in ("Ann", "Bo"):
        send_back(study, "blind.csv", TRUTH, reviewer)
    with closing(sqlite3.connect(".casekit/store.sqlite")) as db, db:
        db.execute("UPDATE answers SET step = NULL")
    assert casekit.load().headline().human.second_look == wrong_on("blind.csv")


def test_people_who_agree_on_the_page_repeat_no_sheet_and_a_bundle_knows_which_is_which(study):
    with opened(study) as session:
        for reviewer in ("Ann", "Bo"):
            answer_on(session, truthful(FRAME), 1, reviewer=reviewer)
    with study._workspace.opened() as store:
        store.log.append([store.log.of_people("Ann")[0]._replace(who="Cy")])
    study.review_out("blind.csv", rows=30)
    for reviewer in ("Di", "Eve"):
        send_back(study, "blind.csv", TRUTH, reviewer)
    study.report(bundle="bundle")

    for result in (study.headline(), casekit.load("bundle").headline()):
        assert ["all 30 texts" in note for note in result.notes if "the same answers" in note] == [True]
        assert result.human.second_look == wrong_on("blind.csv")


def test_a_sheet_that_comes_back_again_changes_neither_look(study):
    answer_once(study, FRAME, rows=100)
    study.review_out("second.csv", queue="second-look")
    send_back(study, "second.csv", dict.fromkeys(TRUTH, "keep"), "model")
    before = study.headline().human
    send_back(study, "sheet.csv", LABEL, "model")
    assert study.headline().human == before and before.corrected.rate == 0 < before.blind.rate


def test_one_who_ticks_only_the_best_class_but_keeps_what_fits_gets_the_true_rate(write):
    frame = planted.corpus(150, yard=0.3, flips=0.1)
    write(frame, **SETTINGS)
    fitting = truthful(frame)

    def ticks(text, item):
        return [item.label] if item.label in fitting(text, item) else fitting(text, item)[-1:]

    with opened(casekit.load()) as session:
        answer_on(session, ticks, 150)
    human = casekit.load().headline().human
    assert human.corrected.rate == pytest.approx(frame["flipped"].mean())
    assert human.blind.rate > human.corrected.rate + 0.15


def test_cannot_tell_withdraws_no_vote_and_moves_on(disputed):
    conflicts = disputed.headline().human.conflicts
    with opened(disputed) as session:
        for reviewer in ("Ann", "Cy"):
            shown = answer_on(session, lambda *_: None, 100, "second-look", reviewer)
            assert len(shown) == len({text for text, _ in shown}) == conflicts
    assert (disputed.headline().human.conflicts, disputed.fix().changed) == (conflicts, 0)


def test_undo_still_says_who_said_what_and_proposes_only_that(disputed):
    with opened(disputed) as session:
        [(text, item)] = answer_on(session, lambda text, _: [LABEL[text]], 1, "second-look", "Cy")
        settled(session)
        _, again = session.undo(session.tab("Cy", "Cy"))
    assert again.item.remark == item.remark == f"Ann ticked {TRUTH[text]}. Bo ticked {LABEL[text]}."
    assert again.item.proposal == [TRUTH[text]]


def test_a_row_that_was_settled_meanwhile_is_not_overwritten(disputed):
    conflicts = disputed.headline().human.conflicts
    disputed.review_out("second.csv", queue="second-look")
    with opened(disputed) as one, opened(disputed) as other:
        cy, di = one.tab("1", "Cy"), other.tab("2", "Di")
        first = one.next(cy, "second-look")
        for claim in Path(".casekit/claims").iterdir():  # as if Cy had had it open for ten minutes
            claim.unlink()
        second, text = other.next(di, "second-look"), text_of(first)
        assert other.answer(di, second.ticket, [TRUTH[text]]) == ""
        assert "their majority stands" in one.answer(cy, first.ticket, [LABEL[text]])
        assert disputed.headline().human.conflicts == conflicts - 1

        answer_on(other, truthful(FRAME), 100, "second-look", "Di")
    send_back(disputed, "second.csv", dict.fromkeys(TRUTH, "keep"), "Eve")
    changed = disputed.fix().frame.set_index("text")["label"]
    assert changed[text] == LABEL[text], "three against two"
    assert disputed.fix().changed == conflicts - 1, "two against two, after the first two stood"
