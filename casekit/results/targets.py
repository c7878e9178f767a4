"""The table of training targets."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from casekit.analysis.answers import Answers
from casekit.analysis.sets import sizes
from casekit.analysis.targets import class_lists, multi_hot, number_lists
from casekit.analysis.votes import Verdict, count_votes
from casekit.results.audit import VERDICTS
from casekit.results.evidence import Evidence

DENSE_UP_TO = 100


@dataclass(frozen=True)
class Targets:
    """`classes` gives the order of the numbers in the frame's `targets` column."""

    frame: pd.DataFrame
    classes: list[str]
    dropped: int
    ok: bool
    notes: list[str] = field(default_factory=list)


def targets(
    evidence: Evidence, soft: bool, unsupported: str, filler: Answers | None, fill: str | None, dense: bool
) -> Targets:
    """`filler` gives the sets of rows that nobody judged, and `fill` is the source that they are marked with."""
    panel, corpus, votes, source = evidence.panel, evidence.corpus, evidence.final, evidence.source
    if filler and fill:
        # The student knows more than the screen, so it takes over all but the panel's and people's rows.
        empty = ~(evidence.answered if fill == "student" else votes).judged
        source = np.where(empty, fill, source)
        filled = count_votes([filler], corpus.labels, panel.classes)
        # An empty set here means "I do not know", not that no class fits.
        verdict = np.where(sizes(filled.consensus) > 0, filled.verdict, Verdict.UNDECIDED)
        votes = votes.overruled(replace(filled, verdict=verdict), empty)

    replaced = evidence.rejected if unsupported == "replace" else None
    values = multi_hot(votes, corpus.labels, soft=False, without=replaced)
    frame = corpus.rows[["id", "text", "label"]].assign(
        verdict=VERDICTS.take(votes.verdict), source=source, labels=class_lists(values, corpus.rubric.names)
    )
    if dense or soft or panel.classes <= DENSE_UP_TO:
        frame["targets"] = number_lists(multi_hot(votes, corpus.labels, soft, replaced))
    frame = frame.join(corpus.rows[[key for key in ("group", "split") if key in corpus.rows]]).set_axis(corpus.index)
    if unsupported == "drop":
        frame = frame[~evidence.rejected]
    return Targets(frame, corpus.rubric.names, len(corpus) - len(frame), panel.ok)
