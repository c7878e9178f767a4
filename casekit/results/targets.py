"""The table of training targets."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.analysis.answers import Answers
from casekit.analysis.sets import sizes, without
from casekit.analysis.targets import class_lists, multi_hot, number_lists
from casekit.analysis.votes import Verdict, count_votes
from casekit.corpus.corpus import Corpus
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
    rows = corpus.first & ~(corpus.whole_rows(evidence.rejected) & (unsupported == "drop"))

    def by_row(soft: bool) -> csr_array:
        values = multi_hot(votes, corpus.labels, soft, replaced)
        return (_joined(values, corpus, replaced) if corpus.several_labels else values)[rows]

    # With several labels, a row's verdict is that of its worst.
    verdict = np.maximum.reduceat(votes.verdict, np.flatnonzero(corpus.first))[corpus.unit]
    frame = corpus.rows[["id", "text", "label"]].assign(verdict=VERDICTS.take(verdict), source=source)[rows]
    if corpus.several_labels:
        frame["label"] = class_lists(corpus.recorded[rows], corpus.rubric.names)
    frame["labels"] = class_lists(by_row(soft=False), corpus.rubric.names)
    if dense or soft or panel.classes <= DENSE_UP_TO:
        frame["targets"] = number_lists(by_row(soft))
    frame = frame.join(corpus.rows[[key for key in ("group", "split") if key in corpus.rows]])
    return Targets(frame.set_axis(corpus.index[rows]), corpus.rubric.names, corpus.count_rows() - len(frame), panel.ok)


def _joined(values: csr_array, corpus: Corpus, rejected: np.ndarray | None) -> csr_array:
    """On each line, the greatest value that any line of its row has for each class, less the rejected labels."""
    entries = values.tocoo()
    cells = pd.Series(entries.data).groupby([corpus.unit[entries.row], entries.col]).max()
    rows, columns = (cells.index.get_level_values(level) for level in (0, 1))
    joined = csr_array((cells.to_numpy(), (rows, columns)), shape=(corpus.unit[-1] + 1, values.shape[1]))
    if rejected is not None:
        gone = np.ones(rejected.sum()), (corpus.unit[rejected], corpus.labels[rejected])
        joined = without(joined, csr_array(gone, shape=joined.shape))
    return joined[corpus.unit]
