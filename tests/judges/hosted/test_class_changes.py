"""A reply is about the classes that were shown, and holds while its row's label was among them."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
from casekit.corpus.keys import digest
from casekit.store.store import Store
from tests.support import planted, trades
from tests.support.packages import KEYWORDS
from tests.support.vendor import RUN, classes_of, honest

PLAN = ["judge", "--dry-run", "--json"]
FRAME = planted.corpus(60, flips=0.1)
RATE = FRAME["flipped"].mean()
WITH_PETS = {**planted.TOPICS, "Pets": ["dog", "cat"]}


def renamed(name):
    classes = {name if old == "Roads" else old: words for old, words in planted.TOPICS.items()}
    return {"classes": classes, "mapping": {old: name for old in ("Roads", "Streets") if old != name}}


@pytest.fixture(params=["hosted", "plugin"])
def corpus(request, write, vendor):
    Path("ours.py").write_text(KEYWORDS)
    judge = vendor.judge() if request.param == "hosted" else {"name": "ours", "plugin": "./ours.py"}

    def write_files(frame=FRAME, classes=planted.TOPICS, **settings):
        write(frame, classes=classes, judges=[judge], **settings)

    return write_files


def due(cli, *options):
    plan = cli(*PLAN, *options)
    return plan["calls"] + plan["local_texts"]


def test_renames_buy_nothing_but_a_merge_is_asked_again(cli, corpus):
    corpus()
    cli(*RUN)
    for name in ("Streets", "Highways"):
        corpus(**renamed(name))
        assert due(cli) == due(cli, "--afresh") == 0
        assert cli("audit", "--json")["unsupported"]["rate"] == pytest.approx(RATE)

    corpus(classes={k: v for k, v in planted.TOPICS.items() if k != "Roads"}, mapping={"Roads": "Water"})
    assert due(cli) == 60


def test_an_added_class_buys_only_its_own_rows_and_is_unknown_until_asked_afresh(cli, corpus):
    corpus()
    cli(*RUN)
    corpus(FRAME.assign(label=FRAME["label"].mask(FRAME.index == 0, "Pets")), WITH_PETS)
    assert cli("audit", "--json", status=1)["judged"] == 59
    assert due(cli) == 1

    assert cli(*RUN)["unseen_classes"] == ["Pets"]
    assert "judge --afresh" in cli("audit")
    targets = casekit.load().export_targets().frame["targets"]
    assert [np.isnan(values).tolist() for values in targets] == [[False] * 6] + [[False] * 5 + [True]] * 59
    assert (due(cli), due(cli, "--afresh")) == (0, 59)

    assert cli(*RUN, "--afresh")["unseen_classes"] == []
    assert due(cli, "--afresh") == 0
    assert "shown" not in casekit.load().rows()


def test_afresh_keeps_to_the_sample(cli, write, vendor):
    write(FRAME, classes=planted.TOPICS, judges=[vendor.judge()])
    before = cli(*RUN, "--sample", 40)
    write(FRAME, classes=WITH_PETS, judges=[vendor.judge()])
    after = cli(*RUN, "--afresh")
    assert (after["calls"], after["unsupported"]) == (40, before["unsupported"])
    assert set(vendor.asked.values()) == {2}


def test_a_batch_is_collected_after_a_rename_and_a_new_class(cli, write, vendor):
    write(FRAME, classes=planted.TOPICS, judges=[vendor.judge()])
    vendor.finished = False
    cli(*RUN, "--batch", "--no-wait", status=1)

    settings = renamed("Streets")
    settings["classes"]["Pets"] = ["dog"]
    write(FRAME, judges=[vendor.judge()], **settings)
    vendor.finished = True
    run = cli(*RUN, "--batch")
    assert (run["calls"], run["judged"], run["unseen_classes"]) == (0, 60, ["Pets"])
    assert run["unsupported"]["rate"] == pytest.approx(RATE)


def test_explanations_hold_through_a_rename(cli, write, vendor):
    vendor.answer = lambda text: '{"reason": "odd"}' if "filed_under" in str(vendor.bodies[-1]) else honest(text)
    judges = [vendor.judge(concurrency=1)]
    frame = FRAME.assign(label=FRAME["label"].mask(FRAME["flipped"], "Roads"))
    write(frame, classes=planted.TOPICS, judges=judges)
    assert cli(*RUN, "--explain")["calls"] > 60

    write(frame, judges=judges, **renamed("Streets"))
    assert cli(*RUN, "--explain")["calls"] == 0


def test_the_panel_moves_no_row_that_reads_like_a_class_which_it_did_not_see(cli, write, vendor):
    frame = planted.corpus(300, flips=0.08)
    dogs = frame.index[frame["flipped"] & (frame["truth"] == "Noise")]
    frame.loc[dogs, "text"] = "dog cat puppy kitten pets, " + frame["text"][dogs]
    judges = ["local", vendor.judge()]
    write(frame, classes=planted.TOPICS, judges=judges)
    cli(*RUN)
    moved = casekit.load().fix(accept="panel").frame["label"] != frame["label"]
    assert moved[dogs].any()

    write(frame, classes=WITH_PETS, judges=judges)
    assert cli(*RUN)["calls"] == 0
    study = casekit.load()
    still_moved = study.fix(accept="panel").frame["label"] != frame["label"]
    assert not still_moved[dogs].any()
    assert still_moved.sum() >= 0.8 * moved.drop(dogs).sum()
    assert set(dogs) <= set(study.export_targets(unsupported="drop").frame.index)


def test_shortlists_hold_through_a_rename_and_afresh_asks_where_the_new_class_would_be(cli, write, vendor):
    def write_files(frame, book, **settings):
        book.to_csv("book.csv", index=False)
        write(frame, rubric="book.csv", judges=[vendor.judge()], strip={}, **settings)

    vendor.choose = trades.honest
    frame, book = trades.ads(60), trades.codebook()
    code = frame["label"][0]
    write_files(frame, book)
    rate = cli(*RUN)["unsupported"]

    book.loc[book["code"] == code, "title"] += " work"
    mapping = {trades.TITLES[code]: code}
    write_files(frame, book, mapping=mapping)
    assert due(cli) == 0
    assert cli("audit", "--json")["unsupported"] == rate

    twin = pd.DataFrame({"code": ["556"], "title": [trades.TITLES[frame["truth"][1]] + " trade"]})
    write_files(frame, pd.concat([book, twin]), mapping=mapping)
    assert cli(*RUN)["calls"] == 0
    calls = cli(*RUN, "--afresh")["calls"]
    assert 0 < calls < 60
    assert all("556" in [name[:3] for name in classes_of(body)] for body in vendor.bodies[-calls:])
    assert due(cli) == due(cli, "--afresh") == 0


def test_replies_to_a_prompt_that_left_out_a_guessed_earlier_name_still_count(cli, write, vendor):
    write(FRAME, classes=planted.CLASSES, judges=[vendor.judge()])
    cli(*RUN)  # the prompt that version 0.6 made of the six classes below
    classes = [*planted.CLASSES, "Streets"]
    with closing(Store(Path(".casekit"))) as store:
        store.put("renamed/" + digest("\n".join(sorted(classes))), {"names": np.array([["Streets", "Roads"]])})

    labels = FRAME["label"].mask((FRAME["label"] == "Roads") & (FRAME.index < 30), "Streets")
    write(FRAME.assign(label=labels), classes=classes, judges=[vendor.judge()])
    run = cli(*RUN)
    assert (run["calls"], run["judged"], run["multi_label"], run["unseen_classes"]) == (0, 60, 0, [])
    assert run["unsupported"]["rate"] == pytest.approx(RATE)
