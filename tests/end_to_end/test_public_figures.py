"""Figures from the recorded judges of the public data in ../shared/data."""

import json

import numpy as np
import pytest

import casekit
from benchmarks.common import RECORDED, honolulu, nlupp, plant
from tests.conftest import SHARED

pytestmark = pytest.mark.shared
MODELS = ["distilbert", "tfidf", "gpt4omini", "gpt4o"]


def close(result, expected):
    """Whether the result's fields are the expected ones, which were rounded to four decimals."""
    return {key: getattr(result, key) for key in expected} == pytest.approx(expected, abs=0.000051)


@pytest.mark.parametrize("source", ["table", "release"])
def test_honolulu_gives_the_expected_figures(source, tmp_path):
    expected = json.loads((SHARED / "honolulu/expected.json").read_text())
    study = honolulu(SHARED, tmp_path, RECORDED, predictions=MODELS)
    if source == "release":
        study = casekit.Study({"adapter": "mc311", "options": {"path": str(SHARED / "mc311-release")}}, tmp_path)
        assert (study.rows()["verdict"] == "unjudged").sum() == 1320
    floors = study.floors()
    assert [
        judge.status == "certified" and close(judge, expected["floors"][judge.name]) for judge in floors.judges
    ] == [True] * 5

    pairs = {frozenset((pair.a, pair.b)): pair for pair in floors.agreement}
    assert all(close(pairs[frozenset(key.split(","))], values) for key, values in expected["agreement"].items())

    for key, values in expected["unsupported"].items():
        audit = study.audit(judges=[] if key == "all five" else key.split(","))
        assert close(audit.unsupported, {"rate": values.pop("rate")})
        assert close(audit, values)
    graph = study.graph()
    assert {frozenset((edge.a, edge.b)): edge.weight for edge in graph.edges[:5]} == {
        frozenset(key.split(",")): weight for key, weight in expected["heaviest_edges"].items()
    }
    assert {item.model: round(item.rho, 4) for item in graph.confusion} == expected["confusion_rho"]

    models = study.score(judges=["openai"]).models
    assert [close(model, expected["published_scores_with_judge_openai"][model.name]) for model in models] == [True] * 4


def test_flipped_labels_still_give_a_rate():
    frame, _ = plant(casekit.read_table(SHARED / "honolulu/requests.csv"), 0.3)
    audit = casekit.from_frame(frame, rubric="mc311", judges=RECORDED).audit()

    assert len(audit.voters) == 5
    assert 0.3 < audit.unsupported.rate < 0.5


def test_badly_filed_issues_give_a_rate_that_is_not_yet_measured():
    frame = casekit.read_table(SHARED / "jira/jackrabbit.csv")
    settings = {"columns": {"text": ["summary", "description"]}, "judges": [{"column": "reference"}]}
    audit = casekit.from_frame(frame, classes=sorted({*frame["label"], *frame["reference"]}), **settings).audit()

    assert round(audit.unsupported.rate, 3) == 0.351
    assert not audit.measured
    assert "`casekit review`" in audit.notes[0]


def test_planted_extra_and_missing_labels_are_found_on_nlupp():
    frame, classes = nlupp(SHARED)
    noisy, has_extra = plant(frame, 0.1)
    lacks_one = (frame.index % 10 == 0) & (frame["human"].map(len) > 1)
    labels = []
    for truth, lacks, wrong_label, extra in zip(frame["human"], lacks_one, noisy["label"], has_extra, strict=True):
        kept = truth[1:] if lacks else truth
        labels.append([*kept, wrong_label] if extra else kept)

    study = casekit.from_frame(frame.assign(label=labels), classes=classes, judges=[{"column": "human"}])
    rows = study.rows()

    assert rows.index[rows["verdict"] == "unsupported"].tolist() == np.flatnonzero(has_extra).tolist()
    assert set(rows.index[rows["missing"].map(len) > 0]) == set(np.flatnonzero(lacks_one))
    assert study.headline().measured
