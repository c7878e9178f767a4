"""A student of the panel, for the rows that the panel never saw. It sees no recorded label."""

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from casekit.analysis.answers import Answers
from casekit.analysis.votes import Votes
from casekit.judges.local.support import Grades, local_answers
from casekit.transfer.tfidf import fit_vectoriser

_MOST_TAUGHT = 20_000
_BLOCK = 20_000
_ACCEPT = 0.5
_REJECT = 0.15  # low, because a regression on few rows expects too few votes for every class


def student_answers(texts: pd.Series, votes: Votes, screen: Answers | None) -> Answers:
    """Ridge regression from TF-IDF to the panel's votes or, given a screen, to how they differ from its view."""
    rows, classes = votes.share.shape
    prior = screen.support if screen and screen.support is not None else np.zeros((rows, 1))
    taught = np.random.default_rng(0).permutation(np.flatnonzero(votes.judged))[:_MOST_TAUGHT]
    vectoriser, features = fit_vectoriser(texts.iloc[taught].tolist())
    model = Ridge(alpha=1).fit(features, votes.share[taught].toarray() - prior[taught])
    support = np.zeros((rows, classes), dtype=np.float16)
    unseen = np.flatnonzero(~votes.judged)
    for start in range(0, len(unseen), _BLOCK):
        block = unseen[start : start + _BLOCK]
        support[block] = np.clip(prior[block] + model.predict(vectoriser.transform(texts.iloc[block])), 0, 1)
    return local_answers("student", Grades(support, np.zeros(rows, dtype=bool)), ~votes.judged, _ACCEPT, _REJECT)
