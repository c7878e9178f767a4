"""Why rows are not `auto`, and what a new file's own labels show."""

from dataclasses import replace

import numpy as np
import pandas as pd

from casekit.corpus.load import OTHER_CODER
from casekit.display import percent
from casekit.errors import counted, listed
from casekit.shell import hint
from casekit.suggest.classifier import Classifier
from casekit.suggest.promise import (
    Trial,
    fewest_texts,
    is_surely_over,
    promise_of,
    share_auto,
)
from casekit.suggest.result import limit_text

_NOTABLE_SHARE = 0.05  # of the texts: a cause that keeps fewer from `auto` is not worth a note


def about_the_promise(classifier: Classifier, max_error: float) -> list[str]:
    corpus = classifier.evidence.corpus
    trial = classifier.trial
    limit = limit_text(max_error)
    if not len(trial):
        return [f"No row is `auto`: the corpus has no labels to check suggestions on. Give some in {hint('review')}."]
    notes = _about_what_holds_auto_back(classifier, max_error)
    is_unexplained = not notes and np.isinf(promise_of(trial, max_error).p_right)
    if len(trial) < fewest_texts(max_error):
        notes.append(
            f"No row is `auto`: a limit of {limit} must be checked on at least {fewest_texts(max_error):,} distinct "
            f"texts, and there are {len(trial):,}. Add labelled rows, or raise --max-error."
        )
    elif is_unexplained and corpus.candidates.nnz and (~classifier.labelled).mean() > max_error:
        notes.append(
            "No row is `auto`: a suggestion cannot be checked on a row in a split until it is sorted, and counts as "
            f"wrong. Sort those in {hint('review')}."
        )
    elif is_unexplained:
        notes.append(
            f"No row is `auto`: even the surest suggestions could not be shown to differ from your labels in at most "
            f"{limit}. If similar texts are filed in different ways, {hint('review')} and {hint('fix', '-o FILE')} "
            "come first. Otherwise add labelled rows, or raise --max-error."
        )
    if corpus.labels.several_a_row:
        notes.append("A suggestion counts as right if it is one of its row's labels. Add any further ones yourself.")
    if "weight" in corpus.rows:
        notes.append("Rows were tried in proportion to their weight: use the promise for what they stand for.")
    return notes


def _about_what_holds_auto_back(classifier: Classifier, max_error: float) -> list[str]:
    """Catch-all rows and disputed texts are each named if, without them, notably more would be `auto`."""
    trial = classifier.trial
    if classifier.labelled.all() and not trial.disputed:
        return []
    labelled = trial.only(classifier.labelled)
    share, without_catch_alls, without_disputes, without_both = (
        share_auto(each, max_error)
        for each in (trial, labelled, replace(trial, disputed=0), replace(labelled, disputed=0))
    )
    lead = "Fewer rows are `auto`" if share else "No row is `auto`"
    notes = []
    if max(without_catch_alls - share, without_both - without_disputes) >= _NOTABLE_SHARE:
        where = "in a split or under a catch-all" if classifier.evidence.corpus.candidates.nnz else "under a catch-all"
        notes.append(
            f"{lead} because {percent(1 - len(labelled) / len(trial))} of the corpus's texts are {where}, "
            f"where any suggestion counts as wrong. Sorting those that fit a class, in {hint('review')}, helps."
        )
    if max(without_disputes - share, without_both - without_catch_alls) >= _NOTABLE_SHARE:
        remedy = "Settle the disputed tasks in your annotation tool, and export them again."
        if OTHER_CODER in classifier.evidence.corpus.dropped:
            remedy = "To have each coding tried, name the column that says who coded it as `columns.coder`."
        notes.append(
            f"{lead} because people filed the same texts in different ways. The corpus leaves out tied and outvoted "
            f"labels, so those cannot be tried, and count as errors. {remedy}"
        )
    return notes


def about_a_looser_limit(trial: Trial, best_p_right: float, max_error: float) -> list[str]:
    for limit in (whole / 100 for whole in range(1, 100)):
        if limit > max_error and best_p_right >= promise_of(trial, limit).p_right:
            return [f"The smallest limit that makes some of these rows `auto` is --max-error {limit_text(limit)}."]
    return []


def about_the_labels(strangers: pd.Series, differ: int, checked: int, max_error: float) -> list[str]:
    """`strangers` are the labels that are no class. Of the `checked` rows that are `auto`, some `differ`."""
    notes = ["Sort by `p_wrong` for the labels to check first."]
    if is_surely_over(differ, checked, max_error):
        notes.append(
            f"{differ:,} of {checked:,} distinct `auto` texts have another label than their suggestion, which is "
            f"surely over {limit_text(max_error)}. Check those before you rely on `auto`."
        )
    if len(strangers):
        names = listed(strangers.value_counts().index, 5)
        notes.append(
            f"No `p_wrong` for {counted(len(strangers), 'label that is', 'labels that are')} no class: {names}."
        )
    return notes
