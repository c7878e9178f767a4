"""Strangers' judges: a function in a file or an entry point, and a whole new kind."""

import json
from pathlib import Path

import joblib
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import casekit
from casekit.corpus import kinds
from tests.support import planted
from tests.support.docs import python_blocks
from tests.support.packages import KEYWORDS, install


def take_calls():
    """The texts that the plug-in was given since the last look, and the options of its first call."""
    log = Path("calls.jsonl")
    calls = [json.loads(line) for line in log.read_text().splitlines()]
    log.write_text("")
    return [text for texts, _ in calls for text in texts], calls[0][1] if calls else None


def texts_asked():
    return take_calls()[0]


def starting_with(statement):
    """The keyword plug-in, with a statement that runs before each call is answered."""
    return KEYWORDS.replace("    return [answer", f"    {statement}\n    return [answer")


@pytest.fixture
def plugin_corpus(write):
    def write_files(code=KEYWORDS, rows=100, others=(), **settings):
        frame = planted.corpus(rows, flips=0.1)
        frame.loc[0, "text"] += " call 079 123 45 67"
        Path("ours.py").write_text(code)
        write(frame, classes=planted.TOPICS, judges=[{"name": "ours", "plugin": "./ours.py"} | settings, *others])
        return frame

    return write_files


def test_a_plugin_votes_on_masked_texts_with_its_options(cli, plugin_corpus):
    options = {"level": 2, "code": "007", "quoted": "2", "strict": True}
    frame = plugin_corpus(options=options)

    run = cli("judge", "--json")

    assert (run["unsupported"]["rate"], run["voters"], run["measured"]) == (frame["flipped"].mean(), ["ours"], True)
    texts, received_options = take_calls()
    assert received_options == options
    assert len(texts) == 100
    assert sum("[phone]" in text for text in texts) == 1
    assert "079" not in "".join(texts)


def test_a_plugin_is_imported_only_when_there_are_texts_to_judge(cli, plugin_corpus):
    plugin_corpus()
    assert cli("judge", "--dry-run", "--json")["local_texts"] == 100
    assert cli("audit", "--json", status=1)["judged"] == 0
    assert not Path("imported").exists()

    cli("judge")
    Path("imported").unlink()

    for command in ("judge", "audit", "report"):
        cli(command)
    assert not Path("imported").exists()


def test_answers_are_keyed_by_code_and_options(cli, plugin_corpus):
    for change, asked in [
        ({}, 100),
        ({"rows": 110}, 10),
        ({"options": {"a": 1}}, 100),
        ({"code": KEYWORDS + "#"}, 100),
        ({}, 0),
    ]:
        plugin_corpus(**change)
        cli("judge")
        assert len(texts_asked()) == asked


def test_an_entry_point_is_keyed_by_its_version(cli, plugin_corpus, monkeypatch):
    plugin_corpus(plugin="keywords")
    for version, asked in [(1, 100), (1, 0), (2, 100)]:
        install(monkeypatch, "keywords", KEYWORDS, "casekit.judges", version=version)
        assert cli("judge", "--json")["judged"] == 100
        assert len(texts_asked()) == asked
    plugin_corpus(plugin="keyword")

    assert "installed are: 'keywords'" in cli("audit", status=2)


FOUR_FAULTS = """
working_answer = answer

def answer(text, classes):
    number = text.split()[-1]
    if number == "1":
        raise ZeroDivisionError
    return {"2": ["Wast"], "3": None, "4": "Waste"}.get(number, working_answer(text, classes))
"""


def test_failures_are_counted_and_spare_the_rest_of_their_batch(cli, plugin_corpus):
    plugin_corpus(KEYWORDS + FOUR_FAULTS)

    run = cli("judge", "--json")

    assert run["floors"]["judges"][0]["failures"] == {"exception": 1, "off_list": 1, "empty": 1, "unparsable": 1}
    assert run["judged"] == 96


def test_failures_are_asked_again_only_on_request(cli, plugin_corpus):
    plugin_corpus(KEYWORDS + FOUR_FAULTS)
    cli("judge")
    assert texts_asked()

    assert cli("judge")
    assert texts_asked() == []

    assert cli("judge", "--retry-failed")
    assert len(set(texts_asked())) == 4


def test_a_plugin_that_always_fails_stops_early_with_its_error_and_can_be_mended(cli, plugin_corpus):
    plugin_corpus(starting_with("open('model.bin').close()"), rows=1000)
    assert "FileNotFoundError" in cli("judge", "--json", status=1)["notes"][0]
    assert len(set(texts_asked())) == 64

    Path("model.bin").touch()
    assert cli("judge", "--json")["judged"] == 1000


@pytest.mark.parametrize(
    ("code", "cause"), [("import nowhere", "ModuleNotFoundError"), ("x = 1", "has no function judge")]
)
def test_a_plugin_that_cannot_be_loaded_is_refused_with_the_cause(cli, plugin_corpus, code, cause):
    plugin_corpus(code)
    assert cause in cli("judge", status=2)


def test_an_interrupted_run_resumes(cli, plugin_corpus):
    plugin_corpus(starting_with("if len(open('calls.jsonl').readlines()) == 3: raise KeyboardInterrupt"))

    cli("judge", status=1)
    assert cli("audit", "--json", status=1)["judged"] == 64
    assert texts_asked()

    assert cli("judge", "--json")["judged"] == 100
    assert len(texts_asked()) == 36


def test_a_plugin_that_accepts_everything_is_stopped_by_the_floors(cli, plugin_corpus):
    plugin_corpus(KEYWORDS + "answer = lambda text, classes: list(classes)", rows=1000)

    assert "It failed its checks" in cli("judge", status=1)
    assert len(texts_asked()) == 224


def test_as_a_screen_it_reads_every_row_and_does_not_vote(cli, plugin_corpus):
    plugin_corpus(rows=400, role="screen", others=planted.JUDGE)
    run = cli("judge", "--sample", 80, "--json")

    assert run["voters"] == ["truth"]
    assert run["judged"] < 120
    assert len(texts_asked()) == 400
    assert not cli("audit", "--judge", "ours", "--json")["measured"]


def test_the_documented_classifier_finds_the_planted_errors(cli, plugin_corpus):
    training = planted.corpus(200, seed=1)
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(training["text"], training["label"])
    joblib.dump(model, "model.joblib")

    frame = plugin_corpus(python_blocks("plugins.md")[0], options={"path": "model.joblib", "threshold": 0.3})

    assert cli("judge", "--json")["unsupported"]["rate"] == frame["flipped"].mean()


def test_the_documented_kind_needs_no_edit_anywhere(monkeypatch):
    code = python_blocks("plugins.md")[1]
    install(monkeypatch, "keywords_in", code, kinds.GROUP, ":Keywords")
    monkeypatch.setattr(kinds, "_kinds", kinds._kinds.__wrapped__)
    frame = planted.corpus(100, flips=0.1)
    study = casekit.from_frame(frame, classes=planted.TOPICS, judges=[{"keywords_in": "description", "name": "words"}])

    assert study.judge().unsupported.rate == study.report("report.html").unsupported.rate == frame["flipped"].mean()
