"""The labels that the class model learns from: the file's, as people have corrected them."""

import numpy as np
from scipy.sparse import csr_array, vstack

from casekit.judges.people import People
from casekit.quality.history import Relabelled
from casekit.stats.sets import one_hot, ones, only_rows


def taught_labels(people: People, relabelled: Relabelled) -> csr_array:
    """Texts by classes. A rejected label gives way to people's choice, and a row that they have sorted has its class.

    One blind answer changes no label, and neither does one that is older than the label.
    """
    corpus = people.corpus
    labels = corpus.labels
    classes = len(corpus.rubric.classes)
    votes = people.verdicts
    rejected = votes.unsupported & people.in_force.confirmed & people.given_under_label(relabelled.labels)
    codes = np.where(rejected, votes.best, labels.code)
    by_label = only_rows(one_hot(codes.clip(0), classes), codes >= 0)
    audited = ones(csr_array(one_hot(labels.row, len(corpus)).T @ by_label))

    chosen = [(row - len(corpus), k) for row, ks in people.chosen_destinations.items() for k in ks if k < classes]
    cells = np.array(chosen, dtype=int).reshape(-1, 2).T
    given = csr_array((np.ones(len(chosen), np.int32), tuple(cells)), (len(corpus.needing_a_class), classes))
    return vstack([audited, given], "csr")
