"""`judge --unsorted`: the panel is asked about the least certain of the rows that need a class."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from casekit.asking.loop import Assignment, assign
from casekit.asking.result import Unsorted
from casekit.corpus.keys import is_among
from casekit.errors import IncompleteError, InputError
from casekit.evidence.evidence import Evidence
from casekit.evidence.suggestions import suggestions
from casekit.judges.protocol import Judge, Request
from casekit.quality.lineups import line_up
from casekit.store.log import UNSORTED_ROW


def check_unsorted(texts: int, voters: Sequence[Judge]) -> None:
    if texts < 1:
        raise InputError("--unsorted is a number of rows, 1 or more.")
    if not any(judge.takes_unsorted for judge in voters):
        raise InputError("--unsorted asks a panel. Add a hosted judge or a plug-in under `judges`, or leave it out.")


def unsorted_request(request: Request, evidence: Evidence, texts: int) -> Request:
    """No vote has a part in the choice of texts, so the same number resumes a run, and a larger one extends it."""
    corpus = evidence.corpus
    suggested = suggestions(evidence, with_votes=False)
    keys = corpus.source_keys[suggested.rows]
    order = np.lexsort((keys, suggested.p_right[:, 0]))
    is_open = ~suggested.sorted_by_people & (corpus.filled_by_model[suggested.rows] < 0)
    if not is_open.any():
        raise IncompleteError("--unsorted asks about rows that need a class, and none is left to sort or to fill.")
    rows = is_among(keys, pd.unique(keys[order[is_open[order]]])[:texts])

    rivals = _likeliest(evidence, suggested.rows[rows]) if corpus.shortlist else {}
    class_sizes = np.bincount(corpus.labels.code, minlength=len(corpus.rubric.classes))
    class_sizes[list(corpus.rubric.headings)] = 0

    def shortlist(line: int, recorded: Sequence[int]) -> tuple[list[int], list[int]]:
        return line_up(int(keys[line]), recorded, rivals[line], corpus.shortlist or 0, class_sizes)

    return replace(request, corpus=corpus.unsorted, rows=rows, why=UNSORTED_ROW, line_up=shortlist)


def _likeliest(evidence: Evidence, rows: np.ndarray) -> dict[int, list[int]]:
    """Enough classes for a shortlist, by each row's place among those that need a class. No answer has a part.

    The candidates of a split come first.
    """
    corpus = evidence.corpus
    likeliest = {}
    for block, probabilities in evidence.proxy_model.class_model.of_rows(rows):
        order = np.argsort(-(probabilities + corpus.candidates[block]), axis=1, kind="stable")
        for row, classes in zip(block.tolist(), order, strict=True):
            classes = classes[~np.isin(classes, list(corpus.rubric.headings))]
            likeliest[row - len(corpus)] = classes[: corpus.shortlist].tolist()
    return likeliest


def plan_unsorted(request: Request, evidence: Evidence, voters: Sequence[Judge]) -> list[Assignment]:
    """These rows have no label to check a judge against. One that has failed on the others has no vote here either."""
    certification = evidence.panel.certification
    planned = assign([judge for judge in voters if judge.takes_unsorted], request)
    for judge, work in planned:
        if judge.name in certification.failed:
            work.disqualified = True
            work.stopped = "It failed its checks, so its votes would not count."
    return planned


def unsorted(evidence: Evidence) -> Unsorted:
    suggested = suggestions(evidence)
    left = ~suggested.sorted_by_people
    has_voters = any(judge.role == "voter" for judge in evidence.corpus.config.judges)
    return Unsorted(int(left.sum()), int((suggested.voted & left).sum()), has_voters)
