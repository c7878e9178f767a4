"""House rules: labels that people keep, not because they fit the text, but because that is where the office files it.

A rule is known by its pair of classes: the one that its rows are filed under, and the one they read like. It covers
the unanswered labels whose texts are like those that were kept. That moves the ranking, and never a draw or a rate.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from casekit.corpus.indices import ByLabel
from casekit.judges.people import People
from casekit.quality.model import MISTAKEN_FOR_A_RULE
from casekit.quality.witnesses import Witnesses
from casekit.stats.votes import best_other

_LEAST_KEPT = 2  # texts; one that is kept without a rule may be a slip
_MOST_COMPARED = 2000  # texts of other classes, which give a bar to within half a percentile


class Pair(NamedTuple):
    """The places of the labels that people `kept` or `changed`, among those of one class that read like another."""

    label: int
    reads_like: int  # -1 for no class
    kept: np.ndarray
    changed: np.ndarray


class Rulings(NamedTuple):
    """`covered` marks the labels that people keep by rule, and the unanswered ones that are like those.

    Each has what its rule `reads_like`, and so has a label that people changed. The unanswered ones that a judge
    rejects are `spared`.
    """

    covered: ByLabel
    spared: ByLabel
    reads_like: ByLabel


def answered_pairs(codes: np.ndarray, reads_like: np.ndarray, answered: np.ndarray, kept: np.ndarray) -> Iterator[Pair]:
    """What people made of the labels that are marked as `answered`, by their pair of classes."""
    places = np.flatnonzero(answered)
    for (label, other), at in pd.Series(places).groupby([codes[places], reads_like[places]]).indices.items():
        members = places[at]
        yield Pair(int(label), int(other), members[kept[members]], members[~kept[members]])


def habits(
    codes: np.ndarray,
    reads_like: np.ndarray,
    asked: np.ndarray,
    wrong: np.ndarray,
    by_rule: np.ndarray,
    text: np.ndarray,
) -> Iterator[Pair]:
    """The pairs in which people name a rule or, as gold gives no reasons, keep several texts and most labels."""
    for pair in answered_pairs(codes, reads_like, asked, ~wrong):
        mostly_kept = len(np.unique(text[pair.kept])) >= _LEAST_KEPT and len(pair.kept) > len(pair.changed)
        if mostly_kept or by_rule[pair.kept].any():
            yield pair


def ruled_pairs(people: People, reads_like: ByLabel) -> list[Pair]:
    """Those of which people keep some label by rule, the most often kept first."""
    by_rule = people.in_force.by_rule
    pairs = answered_pairs(people.corpus.labels.code, reads_like, by_rule | people.verdicts.unsupported, by_rule)
    return sorted((pair for pair in pairs if len(pair.kept)), key=lambda pair: -len(pair.kept))


def rulings(people: People, witnesses: Witnesses) -> Rulings:
    by_rule = people.in_force.by_rule
    reads_like = np.full(len(by_rule), -1, dtype=np.int32)
    if not by_rule.any():
        return Rulings(by_rule, by_rule, reads_like)
    kept = np.flatnonzero(by_rule)
    reads_like[kept] = _reading(people, witnesses, kept)
    changed = people.verdicts.unsupported
    reads_like[changed] = people.verdicts.best[changed]
    reads_like = _with_guesses_joined(people, witnesses, reads_like)

    codes = people.corpus.labels.code
    covered = by_rule.copy()
    for pair in ruled_pairs(people, reads_like):
        filed_alike = codes == pair.label
        unanswered = np.flatnonzero(filed_alike & ~people.verdicts.decided & ~covered)
        likeness = _likeness(witnesses, unanswered, pair.kept)
        like_a_mistake = _likeness(witnesses, unanswered, np.flatnonzero(filed_alike & changed))
        alike = unanswered[(likeness > _bar(witnesses, pair)) & (likeness > like_a_mistake)]
        covered[alike] = True
        reads_like[alike] = pair.reads_like

    panel = witnesses.votes
    rejected = np.where(panel.judged, panel.unsupported, witnesses.proxy_model.votes.unsupported)
    return Rulings(covered, covered & ~by_rule & rejected, reads_like)


def _reading(people: People, witnesses: Witnesses, labels: np.ndarray) -> np.ndarray:
    """The class that people chose blind in each label's place, or else the panel's, or else the likeliest other."""
    corpus = people.corpus
    recorded = corpus.recorded[corpus.labels.row[labels]]
    reading = witnesses.local.rival[labels]
    for votes in (witnesses.votes.take(labels), people.today.blind.take(labels)):
        reading = np.where(votes.unsupported, best_other(votes.share, recorded), reading)
    return reading


def _with_guesses_joined(people: People, witnesses: Witnesses, reads_like: ByLabel) -> ByLabel:
    """The local judge's reading is rough, and must not split a rule. A text that is like a larger rule's joins that."""
    reads_like = reads_like.copy()
    guessed = people.in_force.by_rule & ~people.today.blind.unsupported & ~witnesses.votes.unsupported
    for pair in ruled_pairs(people, reads_like):
        own = pair._replace(kept=pair.kept[reads_like[pair.kept] == pair.reads_like])
        guessed[own.kept] = False
        others = np.flatnonzero(guessed & (people.corpus.labels.code == pair.label))
        if len(own.kept) and len(others):
            joining = others[_likeness(witnesses, others, own.kept) > _bar(witnesses, own)]
            reads_like[joining] = pair.reads_like
            guessed[joining] = False
    return reads_like


def _bar(witnesses: Witnesses, pair: Pair) -> float:
    """How like the kept texts a text must be, to be one of the rule's.

    A text that is here by mistake is like those that are filed where it belongs. So the bar is the likeness that few
    of those reach (a conformal quantile): in the class that the rule reads like, and in all other classes together.
    """
    corpus = witnesses.proxy_model.corpus
    labels = witnesses.proxy_model.out_of_sample.shuffled_labels
    elsewhere = labels[~corpus.labels.rows_with(corpus.labels.code == pair.label)[corpus.labels.row[labels]]]
    bars = []
    for others in (elsewhere, elsewhere[corpus.labels.code[elsewhere] == pair.reads_like]):
        if len(likeness := np.sort(_likeness(witnesses, others[:_MOST_COMPARED], pair.kept))):
            may_pass = int(MISTAKEN_FOR_A_RULE * (len(likeness) + 1))
            bars.append(likeness[-max(1, may_pass)])
    return max(bars, default=np.inf)


def _likeness(witnesses: Witnesses, labels: np.ndarray, to: np.ndarray) -> np.ndarray:
    """Of each label's text to the nearest text among those of the labels `to`."""
    if not (len(labels) and len(to)):
        return np.full(len(labels), -np.inf)
    known = witnesses.text_features(to).T
    return np.concatenate([(witnesses.text_features(block) @ known).max(axis=1) for block in witnesses.blocks(labels)])
