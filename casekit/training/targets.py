"""The table of training targets."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.corpus.corpus import Corpus
from casekit.errors import IncompleteError, InputError, counted
from casekit.evidence.added_classes import held_back
from casekit.evidence.evidence import Evidence
from casekit.evidence.notes import about_answers
from casekit.evidence.prerequisites import labelled, ranked
from casekit.evidence.sentences import held_back_line
from casekit.evidence.verdict_table import VERDICTS
from casekit.evidence.workspace import File, Workspace
from casekit.result import Result, Summary
from casekit.sampling.splits import is_test
from casekit.shell import hint
from casekit.stats.answers import Answers
from casekit.stats.sets import class_lists, sizes, without
from casekit.stats.votes import Verdict, Votes, count_votes
from casekit.tables.writing import write_table
from casekit.training.multi_hot import multi_hot, number_lists, with_p_wrong

DENSE_UP_TO = 100


@dataclass(frozen=True, repr=False)
class Targets(Result):
    """The training targets.

    Columns:
        id: The row's id.
        text: Its text.
        code: With a codebook, the label's code.
        label: The recorded label.
        verdict: As in `audit --rows`. With several labels, that of the row's worst.
        source: Whose set the row got: `human`, `panel`, or that of `--fill`; `recorded` if nobody's.
        labels: The row's classes: its recorded label, unless that was replaced, and that set.
        shown: Where judges saw a shortlist, its classes.
        targets: The same as `labels`, as a number for each class in the class list's order. With `--soft` they are
            shares, and a class that was not `shown` is NaN. Past 100 classes it takes `--dense` or `--soft`.
        weight: 1 - `p_wrong`, averaged over the row's labels. It is 1 for a test row or a replaced label, and 0 for
            a label that was taken away with no class in its place.
        group, split: As in the corpus, where known.
    """

    frame: pd.DataFrame
    """The table."""
    classes: list[str]
    """The order of the numbers in its `targets` column."""
    dropped: int
    """The rows that `--unsupported drop` took out."""
    held_back: int
    """The labels that were not dropped or replaced, although the panel rejects them."""
    ok: bool
    """False if a judge failed its floors, rows are left to judge, or the panel's sample needs renewing."""
    notes: list[str] = field(default_factory=list)

    def summary(self) -> Summary:
        columns = ", ".join(self.frame.columns)
        return Summary([f"`frame` has {len(self.frame):,} rows, and the columns {columns}."], [])


def export_targets(
    workspace: Workspace,
    name: File | None,
    judges: Sequence[str],
    soft: bool,
    unsupported: str,
    fill: str | None,
    dense: bool,
) -> Targets:
    if unsupported not in ("keep", "drop", "replace") or fill not in (None, "local", "student"):
        raise InputError("--unsupported is keep, drop or replace; --fill is local or student.")
    path = workspace.output(name)
    labelled(workspace.corpus)
    evidence = _answered(workspace.evidence(judges).holding_out(is_test(workspace.corpus)), unsupported)
    result = _targets(evidence, soft, unsupported, fill, dense)
    if path:
        write_table(result.frame, path, workspace.corpus.inputs, result.classes)
    return replace(result, notes=_notes(evidence, result, unsupported))


def _targets(evidence: Evidence, soft: bool, unsupported: str, fill: str | None, dense: bool) -> Targets:
    corpus = evidence.corpus
    answered = evidence.answered
    labels = corpus.labels
    votes, source = _sets_with_gaps_filled(evidence, fill)
    in_training = ~labels.spread(is_test(corpus))
    spared = held_back(evidence) & in_training
    by_rule = answered.rejected_by_panel & evidence.model.under_a_rule
    rejected = answered.rejected & ~answered.provisional & ~spared & ~by_rule & in_training
    replaced = rejected if unsupported == "replace" else None
    kept = ~(labels.rows_with(rejected) & (unsupported == "drop"))
    trust = np.where(in_training, 1 - np.nan_to_num(evidence.shown.p_wrong), 1)
    if replaced is not None:
        trust[replaced] = sizes(votes.consensus)[replaced] > 0

    def by_row(soft: bool) -> csr_array:
        values = multi_hot(votes, labels.code, soft, replaced)
        if soft and evidence.shown.ranked:
            unanswered = np.flatnonzero(~votes.judged & in_training)
            values = with_p_wrong(values, unanswered, 1 - trust[unanswered], evidence.shown.suggestions(unanswered))
        return (_joined(values, corpus, replaced) if labels.several_a_row else values)[kept]

    # With several labels, a row has the verdict of its worst.
    verdict = np.maximum.reduceat(np.where(votes.judged, votes.verdict, evidence.shown.verdict), labels.first)
    frame = corpus.rows[["id", "text", "label"]].assign(verdict=VERDICTS.take(verdict), source=source[labels.first])
    frame = frame[kept]
    names = corpus.rubric.names
    if labels.several_a_row:
        frame["label"] = class_lists(corpus.recorded[kept], names)
    elif corpus.rubric.codebook and (codes := corpus.rubric.class_codes):
        frame.insert(2, "code", pd.array(codes, dtype="str").take(labels.code[kept]))
    frame["labels"] = class_lists(by_row(soft=False), names)
    shown = votes.shown[labels.first][kept]
    if shown.nnz:
        frame["shown"] = class_lists(shown, names, sizes(shown) == 0)
    if dense or soft or len(names) <= DENSE_UP_TO:
        frame["targets"] = number_lists(by_row(soft), shown)
    frame["weight"] = (np.bincount(labels.row, trust) / np.bincount(labels.row))[kept].round(4)
    frame = frame.join(corpus.rows[[key for key in ("group", "split") if key in corpus.rows]])
    left_alone = 0 if unsupported == "keep" else int(spared.sum())
    return Targets(frame.set_axis(corpus.index[kept]), names, len(corpus) - len(frame), left_alone, evidence.panel.ok)


def _sets_with_gaps_filled(evidence: Evidence, fill: str | None) -> tuple[Votes, np.ndarray]:
    """For each label: the answered set, or else the one that `fill` names; and whose that is."""
    corpus = evidence.corpus
    answered = evidence.answered
    nobody = count_votes([], corpus.labels.code, len(corpus.rubric.classes))
    votes = answered.votes.overruled(nobody, answered.rejected & answered.provisional)  # it may have been a slip
    source = np.where(votes.judged, evidence.shown.source, "recorded")
    empty = ~answered.judged
    if not fill:
        return votes, source
    filled = count_votes([_filler(evidence, fill)], corpus.labels.code, len(corpus.rubric.classes))
    # An empty set here means "I do not know", not that no class fits.
    verdict = np.where(sizes(filled.consensus) > 0, filled.verdict, Verdict.UNDECIDED)
    return votes.overruled(replace(filled, verdict=verdict), empty), np.where(empty, fill, source)


def _joined(values: csr_array, corpus: Corpus, rejected: np.ndarray | None) -> csr_array:
    """For each row, the greatest value that any of its labels has for each class, less the rejected labels."""
    entries = values.tocoo()
    cells = pd.Series(entries.data).groupby([corpus.labels.row[entries.row], entries.col]).max()
    rows, columns = (cells.index.get_level_values(level) for level in (0, 1))
    joined = csr_array((cells.to_numpy(), (rows, columns)), shape=(len(corpus), values.shape[1]))
    if rejected is not None:
        gone = np.ones(rejected.sum()), (corpus.labels.row[rejected], corpus.labels.code[rejected])
        joined = without(joined, csr_array(gone, shape=joined.shape))
    return joined


def _notes(evidence: Evidence, result: Targets, unsupported: str) -> list[str]:
    notes = about_answers(evidence)
    if "targets" not in result.frame:
        notes.append(f"With over {DENSE_UP_TO} classes, the `targets` column is written only with --dense.")
    if "shown" in result.frame:
        notes.append(
            "Where a row has `shown`, judges saw only those classes. The others are unknown: NaN in `targets`."
        )
    if (result.frame["source"] == "recorded").all():
        notes.append(
            "Nobody has answered a row, so `labels` are the recorded ones. Train on --soft targets, or use `weight`."
        )
    if unsupported == "drop":
        notes.append(f"Dropped {counted(result.dropped, 'row')} with an unsupported label.")
    if result.held_back:
        notes.append(held_back_line(result.held_back))
    return notes


def _answered(evidence: Evidence, unsupported: str) -> Evidence:
    """People's answers are enough."""
    if evidence.answered.by_people.any():
        return evidence
    ranked(evidence)
    if unsupported != "keep" and not evidence.panel.certification.has_panel:
        raise IncompleteError(
            f"--unsupported {unsupported} changes only labels that a panel or a person rejected, and so far there is "
            f"only the local judge's word. Run {hint('review')}, or add a hosted judge and run {hint('judge')}."
        )
    return evidence


def _filler(evidence: Evidence, fill: str) -> Answers:
    """The sets that `--fill` names, by label."""
    if fill == "student":
        if not (student := evidence.model.student()):
            raise IncompleteError(f"--fill student learns from a panel or from people. Run {hint('review')} first.")
        return student
    if not (proxy := evidence.proxy_model.proxy):
        raise IncompleteError(f"--fill local needs `local` among the judges, and a run of {hint('judge')}.")
    if proxy.name in evidence.panel.certification.failed:
        raise IncompleteError(f"--fill local: {proxy.name} failed its checks, so it adds nothing to targets.")
    return proxy.take(evidence.corpus.labels.rows)
