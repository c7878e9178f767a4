import pytest

from casekit.training.transfer.tfidf import Tfidf


@pytest.fixture
def fits(monkeypatch):
    """The texts of every call to the default learner's `fit`."""
    calls = []
    real_fit = Tfidf.fit

    def fit(self, texts, *rest):
        calls.append(texts)
        return real_fit(self, texts, *rest)

    monkeypatch.setattr(Tfidf, "fit", fit)
    return calls
