"""Further columns and notes beside a text."""

from contextlib import closing
from pathlib import Path

import pandas as pd
import yaml

import casekit
from casekit.review import beside
from casekit.store.database import Database
from casekit.store.notes import put_note, read_notes
from casekit.store.store import Store
from casekit.store.upgrade.migrations import MIGRATIONS
from tests.support import planted
from tests.support.page import answer_on, opened
from tests.support.planted import PLAIN

FRAME = planted.corpus(40, flips=0.1)


def test_each_file_shows_its_own_columns_masked(write):
    write(FRAME, **PLAIN)
    FRAME[:20].assign(Contact="ann@example.org", Ward="unshown").to_csv("a.csv", index=False)
    FRAME[20:].rename(columns={"text": "Body"}).assign(Ward=FRAME["id"]).to_csv("b.csv", index=False)
    data = [
        {"file": "a.csv", "columns": {"show": "Contact"}},
        {"file": "b.csv", "columns": {"text": "Body", "show": ["Ward"]}},
    ]
    Path("corpus.yaml").write_text(yaml.safe_dump({"data": data, "classes": planted.CLASSES, "judges": []}))
    corpus = casekit.load().corpus
    first, last = beside.shown_columns(corpus, [0, 39])
    assert list(first) == ["Contact"] and "ann@" not in first["Contact"]
    assert last == {"Ward": FRAME["id"].iloc[39]}
    assert beside.beside(corpus, [0], blind=True)[0]["columns"] is None


def test_a_note_reaches_the_lists_but_no_blind_colleague_or_bundle(write):
    write(FRAME, **PLAIN)
    with opened(casekit.load()) as session:
        [(_, item)] = answer_on(session, lambda _, item: [min(set(planted.CLASSES) - {item.label})], 1, "fix")
        key = str(item.texts[0])
        beside.note(session, session.tab("1", "=Ann"), key, "zebra, says ann@example.org")
        bob = session.tab("2", "Bob")
        [seen] = beside.notes(session, bob, [key], blind=False)[key]["others"]
        assert "zebra" in seen and "ann@" not in seen
        assert beside.notes(session, bob, [key], blind=True)[key] == {"own": "", "others": []}
    study = casekit.load()
    study.fix("fixed.csv", changes="changes.csv")
    study.audit(rows="verdicts.csv")
    for name in ("changes.csv", "verdicts.csv"):
        assert pd.read_csv(name)["note"].dropna().tolist() == ["'=Ann: zebra, says ann@example.org"]
    study.report("report.html", bundle="bundle", texts=False)
    written = [Path("report.html"), *filter(Path.is_file, Path("bundle").rglob("*"))]
    assert not any(b"zebra" in path.read_bytes() for path in written)


def test_a_store_of_format_10_takes_notes(tmp_path):
    with closing(Database(tmp_path / "store.sqlite", MIGRATIONS[:10], "")) as older:
        older.write_rows("INSERT INTO corrections VALUES (?, ?, ?, ?, ?, ?)", [(7, "a", "b", 1, "[]", 0)])
    with closing(Store(tmp_path)) as store:
        for who, note in [("Ann", "first"), ("Bob", "gone"), ("Ann", "second"), ("Bob", "")]:
            put_note(store, 7, who, note)
        assert read_notes(store) == {7: [("Ann", "second")]} and len(store.corrections()) == 1
