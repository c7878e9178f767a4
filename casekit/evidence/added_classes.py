"""Classes that were added after the panel had answered. They may have taken some of the texts that it read."""

import numpy as np
from scipy.sparse import csr_array

from casekit.evidence.evidence import Evidence
from casekit.quality.class_model import graded
from casekit.stats.sets import ones, only_rows, row_of_entry, select

_SURELY_LISTED = 2  # a text's first rivals, which are on a shortlist of any size
_AT_ONCE = 10_000  # texts, each of which has a number for every class


def unseen_classes(evidence: Evidence) -> csr_array:
    """For each label, the classes that are newer than a vote on it. With shortlists, those that would be on its own."""
    corpus = evidence.corpus
    panel = evidence.panel
    added = {judge.name: judge.added for judge in panel.by_row if judge.added is not None and judge.added.nnz}
    unseen = csr_array((len(corpus.labels), len(corpus.rubric.classes)), dtype=np.int32)
    for voter in panel.voters:
        if voter.name in added:
            unseen += only_rows(corpus.labels.spread(added[voter.name]), voter.answered[panel.frame.today])
    if unseen.nnz and corpus.shortlist:
        rivals = evidence.proxy_model.features.rivals[row_of_entry(unseen), :_SURELY_LISTED]
        unseen = select(unseen, (rivals == unseen.indices[:, None]).any(axis=1))
    return ones(unseen)


def read_like_an_unseen_class(evidence: Evidence) -> np.ndarray:
    """Marks the labels whose text the local judge takes for such a class, or finds no worse than the panel's choice.

    Until the local judge has read them under today's list, any of them may.
    """
    unseen = unseen_classes(evidence)
    labels = row_of_entry(unseen)
    proxy = evidence.proxy_model.proxy
    if unseen.nnz and proxy and (proxy.added is None or not proxy.added.nnz):
        best = evidence.panel.blind_votes.best
        alike = np.zeros(len(labels), dtype=bool)
        for start in range(0, len(labels), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            log_odds = graded(proxy, evidence.corpus.labels.row[labels[part]])
            entry = np.arange(len(log_odds))
            chosen = np.where(best[labels[part]] >= 0, log_odds[entry, best[labels[part]]], -np.inf)
            alike[part] = log_odds[entry, unseen.indices[part]] >= np.minimum(chosen, 0)
        labels = labels[alike]
    return np.isin(np.arange(unseen.shape[0]), labels)


def held_back(evidence: Evidence) -> np.ndarray:
    """Marks the labels that only the panel has rejected, and that are not changed on its word."""
    unseen = evidence.answered.rejected_by_panel & read_like_an_unseen_class(evidence)
    return (evidence.model.held_back | unseen) & ~evidence.model.under_a_rule  # those need no answer
