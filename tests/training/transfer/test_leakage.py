"""Test rows have no part in training."""

from pathlib import Path

import pandas as pd
import pytest

import casekit
from casekit.judges.local.embedding import EmbeddingJudge
from casekit.training.transfer.tfidf import Tfidf
from tests.support import planted


@pytest.fixture
def training_inputs(monkeypatch):
    """The (texts, targets) of every fit of the default learner, and of the judge that fills targets."""
    inputs = []
    real_learner_fit = Tfidf.fit
    real_judge_fit = EmbeddingJudge.fit

    def learner_fit(self, texts, targets, seed):
        inputs.append((texts, (targets.toarray() if targets.ndim == 2 else targets).tolist()))
        real_learner_fit(self, texts, targets, seed)

    def judge_fit(self, texts):
        inputs.append((texts, []))
        return real_judge_fit(self, texts)

    monkeypatch.setattr(Tfidf, "fit", learner_fit)
    monkeypatch.setattr(EmbeddingJudge, "fit", judge_fit)
    return inputs


@pytest.mark.parametrize("protocol", ["in-group", "cross-group", "matrix", "temporal"])
@pytest.mark.models
def test_nothing_of_a_test_row_reaches_a_learner(protocol, training_inputs):
    """Change every test row's text, label and set: what the learner and the filling judge are given stays."""
    frame = planted.corpus(90, flips=0.2).assign(split=["train"] * 72 + ["test"] * 18)
    frame["time"] = pd.date_range("2024-01-01", periods=90).astype(str)
    other_test_rows = planted.corpus(90, seed=1)[72:].assign(split="test", time=frame["time"][72:])
    judges = [{"local": "local", "models": ["sentence-transformers/all-MiniLM-L6-v2"]}]
    columns = {"group": "city", "split": "split", "time": "time"}

    def inputs_for(rows, folder):
        Path(folder).mkdir()
        study = casekit.from_frame(rows, folder, classes=planted.TOPICS, columns=columns, judges=judges)
        study.judge()  # fitted on test rows too, so it must not be what the targets come from
        training_inputs.clear()
        study.transfer(protocols=[protocol], fill="local")
        assert not {text for texts, _ in training_inputs for text in texts} & set(rows["text"][72:])
        return list(training_inputs)

    original = inputs_for(frame, "original")
    changed = inputs_for(pd.concat([frame[:72], other_test_rows]), "changed")

    assert original == changed != []
