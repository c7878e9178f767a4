"""The fix and catch-all queues, and what answers teach."""

from pathlib import Path

import pandas as pd
import pytest

import casekit
from tests.support import planted
from tests.support.page import answer_on, followed, opened, settled, truthful
from tests.support.planted import CATCH_ALL, PLAIN, with_catch_all
from tests.support.sheets import answer


def test_the_fix_sheet_settles_labels_but_gives_no_set_and_no_rate(cli, write):
    frame = planted.corpus(400, yard=0.2, flips=0.15)
    write(frame, **PLAIN)
    edges = cli("graph", "--json")["edges"]
    cli("review", "--out", "fix.csv", "--worst", 40)
    sheet = pd.read_csv("fix.csv", dtype=str)
    assert frame.set_index("text")["flipped"][sheet["text"]].all()

    sheet.assign(**{"class 1": ["keep", "Noise", "(cannot tell)", *["Accept"] * 37]}).to_csv("fix.csv", index=False)
    for reviewer in ("one", "two"):
        human = cli("review", "--in", "fix.csv", "--reviewer", reviewer, "--json")["human"]
    assert (human["reviewed"], human["corrected"]["rate"], human["alpha"], human["agreement"]) == (40, None, None, [])
    assert cli("graph", "--json")["edges"] == edges

    verdicts = casekit.load().rows().set_index("text")["verdict"][sheet["text"]]
    assert verdicts.tolist()[::2][:3] == ["supported", "undecided", "unsupported"]


def test_answers_teach_what_neither_witness_could_know():
    """Both witnesses accept yard waste under Waste. The reviewer does not."""
    frame = planted.corpus(1000, yard=0.15).replace({"truth": {"Waste|Trees": "Trees"}})
    study = casekit.from_frame(frame.assign(truth=""), **PLAIN)
    answer(study, frame, rows=100)
    rows = study.rows()
    others = rows[rows["source"] != "human"]
    yard = (frame["native"] == "Yard")[others.index]

    assert others["support"][yard].max() < others["support"][~yard].min()
    assert set(others["suggested"][yard]) == {"Trees"}


def test_every_catch_all_can_be_sorted_and_a_row_can_become_one(write):
    frame = with_catch_all(hidden="Noise")
    write(frame, classes=planted.CLASSES, **CATCH_ALL)
    with opened(casekit.load()) as session:
        assert len(answer_on(session, truthful(frame), 1000, "catch-alls")) == (frame["label"] == "Other").sum()
        [(moved, _)] = answer_on(session, lambda *_: ["Other"], 1, "fix")

    fixed = casekit.load().fix().frame
    assert fixed["label"].tolist() == frame["truth"].mask(frame["text"] == moved, "Other").tolist()


def test_conflicts_are_named_and_settled_and_cannot_tell_cancels_nothing(cli, write):
    frame = planted.corpus(60, flips=0.3)
    write(frame, **PLAIN | {"columns": {"id": "id"}})
    cli("review", "--out", "sheet.csv", "--rows", 60)
    sheet = pd.read_csv("sheet.csv").merge(frame[["id", "text", "label", "truth", "flipped"]])
    disputed = sheet.index.isin(sheet.index[sheet["flipped"]][:3])
    answers = {"Ann": sheet["truth"], "Bo": sheet["truth"].mask(disputed, sheet["label"]), "Cy": "(cannot tell)"}
    for reviewer, classes in answers.items():
        sheet.assign(**{"class 1": classes}).to_csv("back.csv", index=False)
        cli("review", "--in", "back.csv", "--reviewer", reviewer)

    fixed = casekit.load().fix()
    assert fixed.changed == frame["flipped"].sum() - 3
    assert {(row.id, row.why) for row in fixed.unresolved_rows} == {
        (i, "Ann and Bo disagree") for i in sheet["id"][disputed]
    }

    assert answer(casekit.load(), frame, "conflicts.csv", queue="second-look") == 3
    human = casekit.load().headline().human
    assert (human.conflicts, human.corrected.high) == (0, frame["flipped"].mean())


def test_a_row_whose_label_was_seen_stays_random_and_a_changed_answer_stands_for_no_other_row(write):
    frame = planted.corpus(400, flips=0.2)
    write(frame, **PLAIN)
    with opened(casekit.load()) as session:
        shown = answer_on(session, truthful(frame), 40)
        before = settled(session).evidence.review.overall.unsupported.rate
        item = next(item for text, item in shown if truthful(frame)(text, item) == [*item.lineup.recorded])
        decision = item._replace(label=item.lineup.recorded[0])
        session.store.log.append(decision.reviews("model", [], casekit.load().corpus))
    assert casekit.load().headline().human.corrected.rate == pytest.approx(before + 1 / 400)

    write(frame[:3].assign(text=["a", "b", "c"]), **PLAIN)
    Path("corpus.yaml").rename("three.yaml")
    with opened(casekit.load("three.yaml")) as session:
        session.next(session.tab("model", "model"), "fix")  # looked at, and left
        answer_on(session, lambda *_: ["Waste"], 3)
    human = casekit.load("three.yaml").headline().human
    assert (human.reviewed, human.at_random) == (3, 3)


def test_looking_stores_nothing_also_during_a_half_finished_edit(write):
    frame = planted.corpus(400, flips=0.2)
    write(frame, **PLAIN)
    with opened(casekit.load()) as session:
        session.next(session.tab("model", "model"), "measure")
        assert not Path(".casekit/store.sqlite").exists()
        answer_on(session, truthful(frame), 55)
        before, stored = casekit.load().headline().human, Path(".casekit/store.sqlite").read_bytes()

        renamed = frame.replace({"label": {"Waste": "Refuse"}})
        settings = PLAIN | {"classes": ["Refuse", *planted.CLASSES[1:]]}
        for more in ({}, {"mapping": {"Waste": "Refuse"}}):
            write(renamed, **settings | more)
            followed(session)
            session.next(session.tab("model", "model"), "measure")
    assert Path(".casekit/store.sqlite").read_bytes() == stored
    after = casekit.load().headline().human
    assert (after.at_random, after.corrected) == (55, before.corrected)


@pytest.mark.parametrize("answered", ["before the mapping", "after it"])
def test_an_answer_on_a_row_that_was_shown_during_the_edit_costs_no_earlier_one(write, answered):
    frame = planted.corpus(400, flips=0.2)
    write(frame, **PLAIN)
    renamed, settings = (
        frame.replace({"label": {"Waste": "Refuse"}}),
        PLAIN | {"classes": ["Refuse", *planted.CLASSES[1:]]},
    )
    with opened(casekit.load()) as session:
        answer_on(session, truthful(frame), 55)
        write(renamed, **settings)
        followed(session)
        showing = session.next(tab := session.tab("model", "model"), "measure")
        if answered == "after it":
            write(renamed, **settings, mapping={"Waste": "Refuse"})
            followed(session)
        session.answer(tab, showing.ticket, ["Refuse"])
    write(renamed, **settings, mapping={"Waste": "Refuse"})
    human = casekit.load().headline().human
    assert human.at_random >= 55 and human.measured and not human.unknown


def test_two_pages_that_start_together_share_one_sample(write):
    frame = planted.corpus(400, flips=0.2)
    write(frame, **PLAIN)
    with opened(casekit.load()) as one, opened(casekit.load()) as other:
        texts = {
            text
            for _ in range(10)
            for session, name in [(one, "a"), (other, "b")]
            for text, _ in answer_on(session, truthful(frame), 1, reviewer=name)
        }
    assert casekit.load().headline().human.at_random == len(texts) > 15
