"""A tie goes to somebody else, and a majority stands until another choice has more votes."""

import pandas as pd
import pytest

import casekit
from casekit.judges.ballot import KEEP, Ballot, Vote
from casekit.store.log import Answer
from tests.support import planted
from tests.support.bulk import decide
from tests.support.page import answer_on, opened, settled, truthful

FRAME = planted.corpus(60, flips=0.2)
SETTINGS = {"classes": planted.CLASSES, "columns": {"id": "id"}, "judges": []}
TEXT, LABEL, TRUTH = FRAME[FRAME["flipped"]].iloc[0][["text", "label", "truth"]]


@pytest.fixture
def study(write):
    write(FRAME, **SETTINGS)
    return casekit.load()


@pytest.mark.parametrize(
    ("votes", "leading"),
    [
        ("A1 A2", "2"),
        ("A1 B2 A1", "12"),
        ("A1 B2 A2", "2"),
        ("A1 B1 C2", "1"),
        ("A1 B2 C2 D1", "2"),
        ("A1 B2 C2 D1 E1", "1"),
        ("A1 B1 B2", "12"),
        ("a1 BK", "K"),
        ("aK B1", "K1"),
        ("a1 b1 CK", "1"),
        ("AK b1", "K1"),
        ("AK b1 BK", "K"),
    ],
)
def test_who_wins(votes, leading):
    """Each vote is a reviewer, in lower case if blind, and their choice."""
    choices = {"K": KEEP, "1": (1,), "2": (2,)}
    ballot = Ballot()
    for order, (who, choice) in enumerate(votes.split()):
        answer = Answer(who.upper(), 1, (choice,), (), "label" if who.isupper() else None, "fix", None)
        ballot.cast(Vote(order, answer, choices[choice]))
    assert set(ballot.leading) == {choices[choice] for choice in leading}


@pytest.mark.parametrize(("team", "way_out"), [(["Ann", "Bo", "Cy"], "will be asked"), ([], "Talk it over")])
def test_a_tie_goes_to_somebody_else_and_everyone_is_told(study, team, way_out):
    decide(study, [TEXT], TRUTH, "Ann", "fix")
    with opened(study, team=team) as session:
        ann, bo, cy = (session.tab(name, name) for name in ("Ann", "Bo", "Cy"))
        said = session.answer(bo, session.reopen(bo, session.history("Ann")[0]).ticket, [LABEL])
        assert "You and Ann disagree" in said and way_out in said
        settled(session)
        assert not session.next(ann, "second-look") and not session.next(bo, "second-look")
        assert study.fix().changed == 0

        assert session.answer(cy, session.next(cy, "second-look").ticket, [LABEL]) == ""
        settled(session)
        told = [session.answer(ann, session.next(ann, "fix").ticket, None) for _ in range(2)]
        assert told == ["Colleagues have decided 1 earlier row otherwise than you did.", ""]


def test_a_blind_rejection_after_a_decision_is_not_called_overturned(study):
    for reviewer in ("Ann", "Bo"):
        decide(study, [TEXT], reviewer=reviewer, why="fix")
    with study._workspace.opened() as store:
        kept = store.log.of_people("Ann")[0]
        store.log.append([kept._replace(who="Cy", label=None, accepted=(TRUTH,), shown=(LABEL, TRUTH), why="measure")])
    human = study.headline().human
    assert (human.overturned, human.slips, human.rejected) == (0, 0, 0)


def test_an_outvoted_sorter_is_not_set_aside_after_fix(write):
    frame = FRAME.assign(label=FRAME["label"].mask(FRAME["text"] == TEXT, "Other"))
    write(frame, **SETTINGS, exclude=["Other"])
    for reviewer, to in [("Ann", TRUTH), ("Bo", LABEL), ("Cy", TRUTH)]:
        decide(casekit.load(), [TEXT], to, reviewer, "catch-alls")
    write(frame.assign(label=casekit.load().fix().frame["label"].to_numpy()), **SETTINGS, exclude=["Other"])
    human = casekit.load().headline().human
    assert (human.reviewed, human.set_aside) == (1, {})


def test_during_a_hand_over_nothing_is_undone(study):
    with opened(study) as session:
        answer_on(session, truthful(FRAME), 1, "fix", "Ann")
        session.hand_over(tab := session.tab("Ann", "Ann"))
        with pytest.raises(casekit.InputError, match="nothing to undo"):
            session.undo(tab)
        session.next(tab, "fix")
        assert session.undo(tab)[0]


def test_whoever_reads_a_sheet_in_is_told_of_its_ties_and_lost_votes(cli, study):
    study.review_out("sheet.csv", worst=60)
    decide(study, FRAME["text"][:5], reviewer="Ann", why="fix")
    decide(study, FRAME["text"][:2], reviewer="Bo", why="fix")
    other = FRAME.set_index("text")["label"].map(lambda label: "Trees" if label == "Water" else "Water")
    sheet = pd.read_csv("sheet.csv", dtype=str)
    sheet.assign(**{"class 1": sheet["text"].map(other)}).to_csv("sheet.csv", index=False)
    said = " ".join(cli("review", "--in", "sheet.csv", "--reviewer", "Cy").split())
    assert "Cy and a colleague disagree on 3 rows" in said and "Cy is outvoted on 2 rows" in said
