"""The table of `audit --rows` and `Study.rows`: a line for each label, with its verdict."""

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.evidence.causes import Cause, causes
from casekit.evidence.evidence import Evidence
from casekit.judges.people import UNSORTED
from casekit.stats.sets import class_lists, sizes, without
from casekit.stats.votes import Verdict

VERDICTS = pd.array([verdict.name.lower() for verdict in Verdict], dtype="str")
_CAUSES = pd.array([cause.name.lower() if cause else "" for cause in Cause], dtype="str")
_ROUTES = pd.array(["", "auto", "person"], dtype="str")


def duplicate_group(corpus: Corpus) -> pd.arrays.IntegerArray:
    """For each row, its group's number from 1; missing for a text that stands alone."""
    group = corpus.near_copies
    is_group = np.bincount(group) > 1
    return pd.arrays.IntegerArray(np.cumsum(is_group)[group], ~is_group[group])


def open_suggestions(evidence: Evidence) -> np.ndarray:
    """Once a person has decided on a row, whichever way, there is nothing to suggest."""
    return np.where(evidence.people.sorted_into == UNSORTED, evidence.proxy_model.catch_alls.suggested, -1)


def verdict_table(evidence: Evidence) -> pd.DataFrame:
    """A line for each label.

    Columns:
        id: The row's id.
        text: Its text.
        code: The label's code, if classes have codes.
        label: The recorded label.
        verdict: `supported` if most accept the label, `unsupported` if most reject it, `undecided` if they are split
            or unsure, or `unjudged`. People's answers come before the panel's. With neither, it is a local guess.
        support: The label's share of those votes, with unsure as half a vote. With none, 1 - `p_wrong`.
        p_wrong: From 0 to 1. Sort by it to review the worst first. It is a probability only once `calibrated`, and is
            there even if every judge failed its floors.
        acceptable: The classes that fit, by consensus. In a flat file `A|B`, and `[]` if none does.
        cause: `policy` for a house rule or, as a guess, where only the panel objects and similar texts are filed the
            same way. `contested` is that guess where only the local judge objects. Any other label that has a
            `standing` is a `slip`.
        route: `auto` if exactly one class fits, else `person`. On the local judge's word alone, that class must be the
            label, and similar texts must have it too. Empty if `unjudged`.
        source: Whose `verdict` and `acceptable` those are: `human`, `panel` or `local`; `recorded` if nobody's.
        standing: `confirmed`, `suspected` or empty, as the JSON counts them. Once `p_wrong` is calibrated, it may
            differ from the panel's `verdict`.
        suggested_code: The code of `suggested`, if classes have codes.
        suggested: For a label in doubt, the best other class.
        shown: Where judges saw a shortlist, its classes.
        reason: After `judge --explain`, a judge's sentence on the label.
        missing: With several labels a row, the classes that fit and were not recorded.
        duplicate_group: A number that copies and near-copies share.
        note: Reviewers' notes on the row, if there are any.
        parent, group, native, rule, split, coder, weight: As in the corpus, where known.
    """
    corpus = evidence.corpus
    shown = evidence.shown
    names = evidence.corpus.rubric.names
    judged = shown.verdict != Verdict.UNJUDGED
    table = corpus.label_table[["id", "text", "label"]].assign(
        verdict=VERDICTS.take(shown.verdict),
        support=shown.support.round(4),
        p_wrong=shown.p_wrong.round(4),
        acceptable=class_lists(shown.acceptable, names, ~judged),
        cause=_CAUSES.take(causes(evidence, evidence.policy_of_all)),
        route=_ROUTES.take(np.where(judged, 2 - _has_one_clear_class(evidence), 0)),
        source=shown.source,
        standing=shown.standing,
        suggested=pd.array([*names, ""], dtype="str").take(shown.suggested),
    )
    if codes := corpus.rubric.class_codes:
        table.insert(2, "code", pd.array(codes, dtype="str").take(corpus.labels.code))
        table.insert(
            len(table.columns) - 1, "suggested_code", pd.array([*codes, ""], dtype="str").take(shown.suggested)
        )
    if (partial := evidence.answered.votes.partial).any():
        table["shown"] = class_lists(evidence.answered.votes.shown, names, ~partial)
    if evidence.reasons is not None:
        table["reason"] = np.where(shown.flagged, evidence.reasons, "")
    if corpus.labels.several_a_row:
        missing = corpus.labels.spread(without(evidence.sets.consensus, corpus.recorded))
        table["missing"] = class_lists(missing, names, ~corpus.labels.spread(evidence.sets.given))
    table["duplicate_group"] = corpus.labels.spread(duplicate_group(corpus))
    carried = [
        key for key in ("parent", "group", "native", "rule", "split", "coder", "weight") if key in corpus.label_table
    ]
    return table.join(corpus.label_table[carried]).set_axis(corpus.labels.spread(corpus.index))


def _has_one_clear_class(evidence: Evidence) -> np.ndarray:
    """On the proxy's word, that class must be the label, and the out-of-sample model must name it too.

    Where the two agree on another class, they are often wrong together.
    """
    clear = sizes(evidence.shown.acceptable) == 1
    proxy_model = evidence.proxy_model
    if proxy_model.votes.judged.any():
        all_agree = (evidence.shown.verdict == Verdict.SUPPORTED) & (
            proxy_model.votes.best == proxy_model.features.usual
        )
        clear &= evidence.answered.judged | all_agree
    return clear & ~evidence.model.contested


def judges_sets(evidence: Evidence) -> pd.DataFrame:
    corpus = evidence.corpus
    chosen = evidence.panel.certification.chosen
    by_row = [judge.take(corpus.labels.first) for judge in chosen]
    sets = {judge.name: class_lists(judge.accept, corpus.rubric.names, ~judge.answered) for judge in by_row}
    return pd.DataFrame(sets, index=corpus.rows["id"])
