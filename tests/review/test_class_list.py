"""Going on after the class list or the data has changed under people's answers."""

from pathlib import Path

import pytest

import casekit
from casekit.review import views
from casekit.review.class_list import ClassToAdd
from casekit.review.download import corrected_file
from tests.support import planted
from tests.support.packages import KEYWORDS
from tests.support.page import answer_on, followed, opened, settled
from tests.support.planted import CATCH_ALL, PLAIN

FRAME = planted.corpus(150, flips=0.1)


def go_on_from_the_corrected_file(session):
    casekit.load().fix("fixed.csv")
    Path("fixed.csv").replace("rows.csv")
    followed(session)


def test_a_row_that_was_moved_to_a_catch_all_is_not_sorted_again_and_cannot_be_undone(write):
    write(FRAME, classes=planted.CLASSES, **CATCH_ALL)
    with opened(casekit.load()) as session:
        answer_on(session, lambda *_: ["Other"], 1, "fix")
        go_on_from_the_corrected_file(session)
        assert not answer_on(session, lambda *_: [], 1, "catch-alls")
        with pytest.raises(casekit.InputError, match="in the file already"):
            session.undo(session.tab("model", "model"))
    assert not casekit.load()._workspace.evidence().set_aside


def test_a_new_class_is_judged_at_once_and_brings_back_the_likeliest_rows_once(write):
    Path("ours.py").write_text(KEYWORDS)
    frame = planted.corpus(300).replace({"label": {"Noise": "Waste"}})
    classes = {name: planted.TOPICS[name] for name in planted.CLASSES[:4]}
    write(frame, classes=classes, judges=[{"plugin": "./ours.py", "role": "screen"}])
    casekit.load().judge()
    truth = dict(zip(frame["text"], frame["truth"], strict=True))
    with opened(casekit.load()) as session:
        left = [text for text, _ in answer_on(session, lambda *_: [], 60, "fix")]
        session.add_class(ClassToAdd("Noise", ", ".join(planted.TOPICS["Noise"])))
        followed(session)
        assert not settled(session).progress.notes

        back = []
        while (item := next(settled(session).queues["fix"].items())).remark:
            [(text, _)] = answer_on(session, lambda text, _: ["Noise"] * (truth[text] == "Noise"), 1, "fix")
            back.append(text)
            assert item.proposal == ["Noise"]
    noise = {text for text in left if truth[text] == "Noise"}
    assert len(back) == len(set(back)) <= len(noise) + 20 and set(back[: len(noise)]) == noise != set()


def test_the_receipt_names_what_stays_wrong_and_what_is_blank(write):
    frame = FRAME.assign(code=FRAME["label"].str[:3])
    write(frame, columns={"id": "id", "follows": "code"}, **PLAIN)
    with opened(casekit.load()) as session:
        session.add_class(ClassToAdd("Parking"))
        answer_on(session, lambda *_: ["Parking"], 2, "fix")
        [(text, _)] = answer_on(session, lambda *_: [], 1, "fix")
        whole, stays, blank, _ = corrected_file(session).receipt
    assert "with 2 changed" in whole.said and "In 2 changed rows, “code” is blank" in blank.said
    assert stays.items[0].startswith(f"Row {frame.set_index('text')['id'][text]}, ") and blank.items == ["Parking"]


@pytest.mark.parametrize("name", ["waste", "OTHER", "=1+1", "a|b", " "])
def test_a_name_that_would_do_harm_changes_nothing(write, name):
    write(FRAME[:20], classes=planted.CLASSES, **CATCH_ALL)
    before = Path("corpus.yaml").read_bytes()
    with opened(casekit.load()) as session, pytest.raises(casekit.InputError):
        session.add_class(ClassToAdd(name))
    assert Path("corpus.yaml").read_bytes() == before


def test_the_history_has_the_id_that_was_on_the_screen(write):
    frame = FRAME[:40].loc[[*range(40)] * 3].assign(id=[f"2026-{5550100 + n}" for n in range(120)])
    write(frame, columns={"id": "id"}, **PLAIN)
    with opened(casekit.load()) as session:
        tab = session.tab("1", "model")
        for queue in ("fix", "measure"):
            showing = session.next(tab, queue)
            [row] = views.item(showing)["rows"]
            session.answer(tab, showing.ticket, showing.item.choices)
            answers = session.history("model")
            [entry] = views.history(answers, settled(session), f"Row {row['id']}", session.table.lines())["entries"]
            assert entry["id"] == row["id"] in set(frame["id"])
