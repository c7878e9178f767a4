"""The fix and catch-all queues, and what answers teach."""

from contextlib import closing

import pandas as pd

import casekit
from casekit.review.session import ReviewSession
from tests.support import planted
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


def test_the_catch_all_queue_moves_on_and_undoes(write):
    write(with_catch_all(), classes=planted.CLASSES, **CATCH_ALL)
    study = casekit.load()
    evidence = study._evidence(())
    with closing(ReviewSession(evidence, study._store)) as session:
        first = session.state("catch-alls")["item"]
        session.answer("model", "catch-alls", first["rows"], [first["suggested"]])
        second = session.state("catch-alls")["item"]
        session.answer("model", "catch-alls", second["rows"], [second["suggested"]])
        assert session.state(session.undo("model"))["item"] == second != first
    [change] = casekit.load().fix("fixed.csv").changes

    assert (change.before, change.after, change.rows) == ("Other", planted.CLASSES[first["suggested"]], 1)
