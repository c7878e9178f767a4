"""Strangers' judges: a function in a file or an entry point, and a whole new kind."""

import json
import re
from pathlib import Path

import joblib
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import casekit
from casekit.corpus import kinds
from tests import planted
from tests.conftest import ROOT
from tests.test_adapters import install

KEYWORDS = """
import json
open("imported", "w").close()

def judge(texts, classes, options):
    with open("calls.jsonl", "a") as file:
        print(json.dumps([texts, options]), file=file)
    return [answer(text, classes) for text in texts]

def answer(text, classes):
    return [name for name, words in classes.items() if set(words.split(", ")) & set(text.split())]
"""


def calls():
    found = [json.loads(line) for line in Path("calls.jsonl").read_text().splitlines()]
    Path("calls.jsonl").write_text("")
    return [text for texts, _ in found for text in texts], found and found[0][1]


@pytest.fixture
def setup(write):
    def files(code=KEYWORDS, rows=100, others=(), **settings):
        frame = planted.corpus(rows, flips=0.1)
        frame.loc[0, "text"] += " call 079 123 45 67"
        Path("ours.py").write_text(code)
        write(frame, classes=planted.TOPICS, judges=[{"name": "ours", "plugin": "./ours.py"} | settings, *others])
        return frame

    return files


def test_it_votes_on_masked_texts_and_runs_only_under_judge(cli, setup):
    frame = setup(options={"level": 2, "code": "007", "quoted": "2", "strict": True})
    assert cli("judge", "--dry-run", "--json")["local_texts"] == 100 and cli("audit", "--json", status=1)["judged"] == 0
    assert not Path("imported").exists()
    run = cli("judge", "--json")
    assert (run["unsupported"]["rate"], run["voters"], run["measured"]) == (frame["flipped"].mean(), ["ours"], True)
    texts, options = calls()
    assert options == {"level": 2, "code": "007", "quoted": "2", "strict": True}
    assert len(texts) == 100 and sum("[phone]" in text for text in texts) == 1 and "079" not in "".join(texts)
    Path("imported").unlink()
    for command in ("judge", "audit", "report"):
        cli(command)
    assert not Path("imported").exists()


def test_answers_are_keyed_by_code_and_options(cli, setup):
    for change, asked in [
        ({}, 100),
        ({"rows": 110}, 10),
        ({"options": {"a": 1}}, 100),
        ({"code": KEYWORDS + "#"}, 100),
        ({}, 0),
    ]:
        setup(**change)
        cli("judge")
        assert len(calls()[0]) == asked


def test_an_entry_point_is_keyed_by_its_version(cli, setup, monkeypatch):
    setup(plugin="keywords")
    for version, asked in [(1, 100), (1, 0), (2, 100)]:
        install(monkeypatch, "keywords", KEYWORDS, "casekit.judges", version=version)
        assert cli("judge", "--json")["judged"] == 100 and len(calls()[0]) == asked
    setup(plugin="keyword")
    assert "installed are: 'keywords'" in cli("audit", status=2)


def test_failures_are_counted_and_spare_the_rest_of_their_batch(cli, setup):
    faults = "{'1': lambda: 1 / 0, '2': lambda: ['Wast'], '3': lambda: None, '4': lambda: 'Waste'}"
    setup(f"{KEYWORDS}\nreal = answer\nanswer = lambda t, c: {faults}.get(t.split()[-1], lambda: real(t, c))()")
    run = cli("judge", "--json")
    assert run["floors"]["judges"][0]["failures"] == {"exception": 1, "off_list": 1, "empty": 1, "unparsable": 1}
    assert run["judged"] == 96 and calls() and cli("judge") and calls()[0] == []
    assert cli("judge", "--retry-failed") and len(set(calls()[0])) == 4


def test_one_that_always_fails_stops_early_with_its_error_and_can_be_mended(cli, setup):
    setup(KEYWORDS.replace("    return [answer", "    open('model.bin').close()\n    return [answer"), rows=1000)
    assert "FileNotFoundError" in cli("judge", "--json", status=1)["notes"][0] and len(set(calls()[0])) == 64
    Path("model.bin").touch()
    assert cli("judge", "--json")["judged"] == 1000
    for code, cause in [("import nowhere", "ModuleNotFoundError"), ("x = 1", "has no function judge")]:
        setup(code)
        assert cause in cli("judge", status=2)


def test_an_interrupted_run_resumes(cli, setup):
    setup(
        KEYWORDS.replace(
            "    return [answer",
            "    if len(open('calls.jsonl').readlines()) == 3: raise KeyboardInterrupt\n    return [answer",
        )
    )
    cli("judge", status=1)
    assert cli("audit", "--json", status=1)["judged"] == 64 and calls()
    assert cli("judge", "--json")["judged"] == 100 and len(calls()[0]) == 36


def test_a_vacuous_one_is_stopped_by_the_floors(cli, setup):
    setup(KEYWORDS + "answer = lambda text, classes: list(classes)", rows=1000)
    assert "It failed its floors" in cli("judge", status=1) and len(calls()[0]) == 224


def test_as_a_screen_it_reads_every_row_and_does_not_vote(cli, setup):
    setup(rows=400, role="screen", others=planted.JUDGE)
    run = cli("judge", "--sample", 80, "--json")
    assert run["voters"] == ["truth"] and run["judged"] < 120 and len(calls()[0]) == 400
    assert not cli("audit", "--judge", "ours", "--json")["measured"]


def test_the_documented_classifier(cli, setup):
    other = planted.corpus(200, seed=1)
    joblib.dump(
        make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(other["text"], other["label"]), "model.joblib"
    )
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.S)[1]
    frame = setup(code, options={"path": "model.joblib", "threshold": 0.3})
    assert cli("judge", "--json")["unsupported"]["rate"] == frame["flipped"].mean()


def test_the_documented_kind_needs_no_edit_anywhere(monkeypatch):
    code = re.findall(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.S)[1]
    install(monkeypatch, "keywords_in", code, kinds.GROUP, ":Keywords")
    monkeypatch.setattr(kinds, "_kinds", kinds._kinds.__wrapped__)
    frame = planted.corpus(100, flips=0.1)
    study = casekit.from_frame(frame, classes=planted.TOPICS, judges=[{"keywords_in": "description", "name": "words"}])
    assert study.judge().unsupported.rate == study.report("report.html").unsupported.rate == frame["flipped"].mean()
