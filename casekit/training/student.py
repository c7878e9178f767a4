"""A student of the panel, for the rows that the panel never saw. It sees no recorded label."""

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from casekit.analysis.votes import Votes
from casekit.judges.answers import Answers
from casekit.judges.local import ACCEPT, local_answers
from casekit.training.tfidf import fit_vectoriser

_MOST_TAUGHT = 20_000
_BLOCK = 20_000


def student_answers(texts: pd.Series, votes: Votes, screen: Answers | None) -> Answers:
    """Ridge regression from TF-IDF to the panel's votes or, given a screen, to how they differ from its view."""
    rows, classes = votes.share.shape
    prior = screen.support if screen and screen.support is not None else np.zeros((rows, 1))
    taught = np.random.default_rng(0).permutation(np.flatnonzero(votes.judged))[:_MOST_TAUGHT]
    vectoriser, features = fit_vectoriser(texts.iloc[taught].tolist())
    model = Ridge(alpha=1).fit(features, votes.share[taught].toarray() - prior[taught])
    judged = np.zeros((rows, classes + 1), dtype=np.float16)
    unseen = np.flatnonzero(~votes.judged)
    for start in range(0, len(unseen), _BLOCK):
        block = unseen[start : start + _BLOCK]
        share = np.clip(prior[block] + model.predict(vectoriser.transform(texts.iloc[block])), 0, 1)
        best = np.arange(len(block)), share.argmax(1)
        share[best] = np.maximum(share[best], ACCEPT + 0.01)  # every row gets at least its best class
        judged[block, :-1] = share
    return local_answers("student", judged, ~votes.judged)
