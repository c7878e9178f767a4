"""Stores that released versions wrote keep opening, and their keys keep matching."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
from casekit.corpus.keys import key_of, uniform
from casekit.corpus.masked_inputs import MaskedInputs
from casekit.corpus.rubric import Rubric
from casekit.judges.hosted.judge import Hosted
from casekit.judges.hosted.prompt import Question
from casekit.store.arrays import pack
from casekit.store.database import Database
from casekit.store.log import FITS, RULE, SECOND_LOOK, Answer, insert
from casekit.store.store import Store
from casekit.store.upgrade.migrations import MIGRATIONS
from tests.conftest import ROOT

STORE = Path(".casekit/store.sqlite")


def test_stored_keys_do_not_drift():
    """If one of these changes, users' stores stop matching and they pay again. That needs a migration."""
    question = Question(Hosted(name="a", model="openai/x"), Rubric(domain="D", classes={"A": "first", "B": ""}))
    assert question.key == "397c07a3e533be0de584556dafe7356d"

    sent = MaskedInputs.of(pd.Series(["Call 808-555-0100 or write to a@example.org about the café."]), 8000)
    assert sent.keys[0] == "fe624ab19457591872cf85a4d99943ee"
    assert key_of("café") == -2028992364774525097
    assert uniform(np.array([1]), "panel", 0)[0] == 0.73576267813386


def released_store(version):
    """Lay out the store of that format with its corpus, and return the figures that its release gave."""
    shutil.copytree(ROOT / f"tests/store/released/format{version}", ".", dirs_exist_ok=True)
    STORE.parent.mkdir()
    Path("store.sqlite").rename(STORE)
    return json.loads(Path("expected.json").read_text())


def about(rate):
    """The answers and their weights are the same, and only the estimator differs from that of the store's release."""
    return pytest.approx(rate, abs=0.035)


@pytest.mark.parametrize("version", [2, 3, 4, 5])
def test_a_store_opens_whole_and_takes_back_its_sheet(cli, version):
    def check(expected):
        audit = cli("audit", "--json")
        human = audit["human"]
        assert audit["judged"] == expected["judged"]
        # The estimator now draws on the panel's answers, and on what it predicted of deleted rows.
        close_to = about if version < 4 else partial(pytest.approx, abs=0.015)
        assert audit["unsupported"] == close_to(expected["unsupported"])
        evidence = casekit.load()._workspace.evidence()
        in_bulk = evidence.people.in_bulk  # a group's rows, which still count in `fix`
        assert (human["reviewed"] + in_bulk.sum(), human["measured"]) == (expected["reviewed"], True)
        assert not human["set_aside"]
        as_released = human["corrected"] | {"low": human["low_if_confirmed"]}  # which knew no second look
        assert as_released == close_to(expected["corrected"])
        if version > 2:  # which had no `fix`
            assert human["rejected"] + (in_bulk & evidence.answered.rejected).sum() == expected["rejected"]
            fixed = cli("fix", "-o", "fixed.csv", "--json")
            assert fixed["changed"] + fixed["second_look"] == expected["changed"]

    expected = released_store(version)
    check(expected)
    assert not any(Store(STORE.parent).names(old) for old in ("draw", "kept/"))
    plan = cli("judge", "--dry-run", "--json")
    unasked = casekit.load().sets().iloc[:, -1].isna().to_numpy()
    assert (plan["calls"], plan["local_texts"]) == (casekit.load().corpus.rows["text"][unasked].nunique(), 0)
    assert len(unasked) - unasked.sum() == expected["judged"]

    sheet = pd.read_csv("sheet.csv")
    truth = pd.read_csv("rows.csv").drop_duplicates("text").set_index("text")["truth"]
    sheet.assign(**{"class 1": sheet["text"].map(truth)}).to_csv("sheet.csv", index=False)
    cli("review", "--in", "sheet.csv", "--reviewer", "third model")
    check(expected["with_the_sheet"])


def test_format_6s_replies_to_a_long_list_count_beside_shortlists(cli):
    expected = released_store(6)
    audit = cli("audit", "--json")
    assert (audit["judged"], audit["unsupported"]) == (expected["judged"], pytest.approx(expected["unsupported"]))
    assert (audit["human"]["reviewed"], audit["human"]["rejected"]) == (expected["reviewed"], expected["rejected"])
    assert audit["human"]["corrected"] == about(expected["corrected"])
    assert audit["human"]["floors"][0]["decoys"] == expected["decoys"]

    plan = cli("judge", "--dry-run", "--json")
    assert (plan["shortlist"], plan["calls"]) == (20, plan["rows"] - expected["judged"])

    sheet = pd.read_csv("sheet.csv", dtype=str)
    truth = pd.read_csv("rows.csv", dtype=str).set_index("text")["truth"]
    sheet.assign(**{"class 1": sheet["text"].map(truth)}).to_csv("sheet.csv", index=False)
    assert cli("review", "--in", "sheet.csv", "--reviewer", "model", "--json")["human"]["reviewed"] == 45


def test_format_7s_answers_count_and_its_rows_without_a_class_come_back_for_a_new_one(cli):
    expected = released_store(7)
    human = cli("audit", "--json")["human"]
    assert (human["reviewed"], human["rejected"]) == (expected["reviewed"], expected["rejected"])
    assert human["corrected"] == pytest.approx(expected["corrected"])
    assert cli("fix", "-o", "fixed.csv", "--json")["changed"] == expected["changed"]

    before = casekit.load().review_out("before.csv", catch_alls=True)
    Path("corpus.yaml").write_text(Path("corpus.yaml").read_text().replace("- Noise", "- Noise\n- Parking"))
    assert casekit.load().review_out("after.csv", catch_alls=True) == before + 3


def test_format_8_gives_its_figures(cli):
    expected = released_store(8)
    human = cli("audit", "--json")["human"]
    assert (human["reviewed"], human["rejected"]) == (expected["reviewed"], expected["rejected"])
    assert human["corrected"] == pytest.approx(expected["corrected"])
    assert cli("fix", "-o", "fixed.csv", "--json")["changed"] == expected["changed"]


def test_an_older_store_is_adopted_once_and_a_new_one_never(cli, monkeypatch):
    adopted = []
    monkeypatch.setattr("casekit.store.upgrade.adoption._adopt", lambda *_: adopted.append(True))
    released_store(8)
    for step in range(2):
        for name in ("a.csv", "b.csv"):
            cli("review", "--out", f"{step}{name}")
        assert adopted == [True]
        STORE.unlink()


@pytest.fixture
def format_1():
    return released_store(1)


def test_a_format_1_store_opens_whole(cli, format_1):
    audit = cli("audit", "--json", status=1)
    assert audit["judged"] == format_1["judged"] - format_1["remasked"]
    assert audit["scope"] == "this file"
    assert audit["human"]["reviewed"] == format_1["reviewed"]
    assert not audit["human"]["set_aside"]
    assert audit["human"]["corrected"]["rate"] == about(format_1["corrected"])
    assert casekit.load().corpus.rows.query("split == 'test'")["id"].tolist() == format_1["test_rows"]
    assert casekit.load().score().models[0].accuracy == format_1["accuracy"]

    plan = cli("judge", "--sample", format_1["judged"], "--dry-run", "--json")
    assert plan["calls"] == format_1["remasked"]
    assert f"{plan['calls']} texts that it has answered are bought again" in " ".join(plan["notes"])


def test_a_format_1_draw_takes_the_labels_of_the_day_it_is_first_opened(cli, format_1):
    rows = casekit.load().rows()
    before = cli("audit", "--json", status=1)
    frame = pd.read_csv("rows.csv")
    flagged = (rows["verdict"] == "unsupported") & (rows["source"] == "panel")
    frame.drop(rows.index[flagged]).to_csv("rows.csv", index=False)
    expected = (before["unsupported"]["rate"] * 300 - flagged.sum()) / (300 - flagged.sum())

    # The few replies on texts that are now masked otherwise are left out of the rate's denominator.
    assert cli("audit", "--json", status=1)["unsupported"]["rate"] == pytest.approx(expected, abs=0.005)


def test_what_a_killed_format_1_run_left_in_its_log_is_kept(cli, format_1):
    code = (
        "import os, sqlite3; db = sqlite3.connect('.casekit/store.sqlite'); db.execute('PRAGMA journal_mode = WAL');"
        "db.execute(\"UPDATE reviews SET reviewer = 'late'\"); db.commit(); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)

    assert Path(f"{STORE}-wal").stat().st_size
    assert cli("audit", "--json", status=1)["human"]["reviewers"] == ["late"]
    assert not Path(f"{STORE}-wal").exists()


def test_a_read_only_format_1_store_is_read(cli, format_1, monkeypatch):
    connect = sqlite3.connect
    before = STORE.read_bytes()
    monkeypatch.setattr(
        sqlite3,
        "connect",
        lambda path, **options: connect(f"file:{path}?mode=ro" if isinstance(path, Path) else path, uri=True),
    )

    assert cli("audit", "--json", status=1)["human"]["reviewed"] == format_1["reviewed"]
    assert STORE.read_bytes() == before


def test_adopting_format_1_keeps_what_it_cannot_match_for_later(cli, format_1):
    whole = pd.read_csv("rows.csv")
    whole[:40].to_csv("rows.csv", index=False)
    assert cli("audit", "--json", status=1)["human"]["set_aside"]

    whole.to_csv("rows.csv", index=False)
    human = cli("audit", "--json", status=1)["human"]
    assert (human["reviewed"], human["set_aside"]) == (format_1["reviewed"], {})


def store_in_format(version, answers):
    with closing(Database(STORE, MIGRATIONS[:version], "")) as database, database.write() as db:
        insert(db, [(answer, 0, False) for answer in answers], Answer._fields[: Answer._fields.index("reason")])


def test_format_9s_keeps_have_no_reason_and_later_ones_have_theirs(write):
    texts = ["earlier", "fits", "rule", "tied"]
    write(pd.DataFrame({"text": texts, "label": "A"}), classes=["A", "B"])
    blind = [Answer("one", key_of(text), ("B",), ("A", "B"), None, "measure", "corpus.yaml") for text in texts]
    earlier, fits, rule, tied = (a._replace(accepted=("A",), shown=("A",), label="A", why=SECOND_LOOK) for a in blind)
    store_in_format(9, [*blind, earlier])

    later = [fits._replace(reason=FITS), rule._replace(reason=RULE), tied._replace(reason=RULE)]
    later.append(tied._replace(who="two", why="fix", reason=FITS))
    with closing(Store(STORE.parent)) as store:
        store.log.append(later)
        assert store.log.of_people() == [*blind, earlier, *later]
    said = casekit.load()._workspace.evidence(()).people.today
    assert said.by_rule.tolist() == [False, False, True, False]
    assert said.unexplained.tolist() == [True, False, False, True]


def test_answers_follow_a_text_that_an_earlier_release_read_otherwise(write):
    write(pd.DataFrame({"text": ["one\r\ntwo", "'=three"], "label": "A"}), classes=["A", "B"])
    keys = map(key_of, ["one_x000D_\ntwo", "'=three"])
    store_in_format(8, [Answer("model", key, ("A",), ("A", "B"), None, "measure", "corpus.yaml") for key in keys])

    assert [casekit.load().headline().human.reviewed for _ in range(2)] == [2, 2]


def test_the_first_local_methods_scores_stand_in_until_the_judge_runs_again(write):
    write(pd.DataFrame({"text": ["oak", "bin"], "label": "A"}), classes=["A", "B"])
    corpus = casekit.load().corpus
    block = pack({"keys": corpus.text_keys, "judged": np.array([[1, 0, 0], [0, 1, 1]], dtype=np.float16)})
    with closing(Database(STORE, MIGRATIONS[:1], "")) as first_release, first_release.write() as db:
        db.execute("INSERT INTO arrays VALUES (?, ?)", (corpus.config.judges[0].prefix(corpus, 1) + "scores/0", block))
    assert casekit.load().sets()["local"].map(list).tolist() == [["A"], ["B"]]
    assert casekit.load().plan().local_texts == 2
