"""The table of training targets."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from casekit.analysis.sets import sizes
from casekit.analysis.votes import Verdict, count_votes
from casekit.api.audit import VERDICTS
from casekit.api.panel import Panel
from casekit.errors import IncompleteError, InputError
from casekit.training.targets import class_lists, multi_hot, number_lists

DENSE_UP_TO = 100


@dataclass(frozen=True)
class Targets:
    """`classes` gives the order of the numbers in the frame's `targets` column."""

    frame: pd.DataFrame
    classes: list[str]
    notes: list[str]
    ok: bool


def targets(panel: Panel, soft: bool, unsupported: str, fill: str | None, dense: bool) -> Targets:
    if unsupported not in ("keep", "drop", "replace") or fill not in (None, "local", "student"):
        raise InputError("--unsupported is keep, drop or replace; --fill is local or student.")
    panel.require_sets()
    corpus, votes, source = panel.corpus, panel.final, panel.source
    if fill:
        if fill == "student":
            from casekit.training.student import student_answers

            filler = student_answers(corpus.rows["text"], votes, panel.screen)
        elif panel.screen:
            filler = panel.screen
        else:
            raise IncompleteError("--fill local needs `local` among the judges, and a run of `casekit judge`.")
        source = np.where(votes.judged, source, fill)
        filled = count_votes([filler], corpus.labels, panel.classes)
        # An empty set here means "I do not know", not that no class fits.
        verdict = np.where(sizes(filled.consensus) > 0, filled.verdict, Verdict.UNDECIDED)
        votes = votes.overruled(replace(filled, verdict=verdict), ~votes.judged)

    values = multi_hot(votes, corpus.labels, soft=False, keep_rejected=unsupported == "keep")
    frame = corpus.rows[["id", "text", "label"]].assign(
        verdict=VERDICTS.take(votes.verdict), source=source, labels=class_lists(values, corpus.rubric.names)
    )
    notes = panel.notes
    if dense or soft or panel.classes <= DENSE_UP_TO:
        frame["targets"] = number_lists(multi_hot(votes, corpus.labels, soft, unsupported == "keep"))
    else:
        notes.append(f"With over {DENSE_UP_TO} classes, the `targets` column is written only with --dense.")
    frame = frame.join(corpus.rows[[key for key in ("group", "split") if key in corpus.rows]]).set_axis(corpus.index)
    if unsupported == "drop":
        frame = frame[~votes.unsupported]
        notes.append(f"{int(votes.unsupported.sum()):,} rows with an unsupported label were dropped.")
    return Targets(frame, corpus.rubric.names, notes, panel.ok)
