"""Advice on the class list, each piece with its counts and examples."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from casekit.analysis.overlap import Pair, merge_groups, name_words, pairs
from casekit.corpus.corpus import Corpus
from casekit.results.catchalls import CatchAlls
from casekit.results.classes import ClassReading
from casekit.results.evidence import Evidence
from casekit.results.examples import Example, quoted_rows

_SHOWN = 2  # examples from each class
_LEAST_MISREAD = 15
_SCREEN_SELDOM = 0.15  # the local judge alone misses much of a class whose name is clear to anyone
_MOST_CANDIDATES = 10
_KEPT_SCORES = 30  # for each row; the others are near zero


@dataclass(frozen=True)
class DuplicateClasses:
    """The first of `classes` stays. `counts` are their rows, and `rows` those that would change class."""

    classes: list[str]
    counts: list[int]
    rows: int
    reason: str
    examples: list[Example]


@dataclass(frozen=True)
class Unclear:
    """`kind` is "boundary", between two `classes`, or "name", for one, whose texts hold `phrases`."""

    kind: str
    classes: list[str]
    rows: int
    reason: str
    examples: list[Example]
    phrases: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class NewClass:
    name: str
    phrases: list[str]
    rows: int
    examples: list[Example]


@dataclass(frozen=True)
class Home:
    """A class, and the catch-all rows for which it is suggested."""

    name: str
    rows: int
    examples: list[Example]


@dataclass(frozen=True)
class Taxonomy:
    """Of the `catch_alls`, `suggested` have a class; `homes` says which."""

    merges: list[DuplicateClasses]
    unclear: list[Unclear]
    new_classes: list[NewClass]
    catch_alls: int
    suggested: int
    homes: list[Home]
    notes: list[str] = field(default_factory=list)

    @property
    def mapping(self) -> dict[str, str]:
        return {old: merge.classes[0] for merge in self.merges for old in merge.classes[1:]}


def taxonomy(evidence: Evidence, aside: CatchAlls | None) -> Taxonomy:
    corpus = evidence.corpus
    rows, found = _pairs(evidence)
    parents = [item.parent for item in corpus.rubric.classes]
    # The same name under two parents is meant to be two classes.
    twins = [pair for pair in found if pair.duplicate and (pair.names != "same" or parents[pair.a] == parents[pair.b])]
    merged = merge_groups(twins)
    gone = {pair.a for own in merged.values() for pair in own}
    merges = [_merge(evidence, target, own) for target, own in merged.items()]
    found = [pair for pair in found if not {pair.a, pair.b} & gone]
    unclear = [_torn(corpus, rows, pair) for pair in found if len(pair.torn)]
    unclear += [_boundary(corpus, rows, pair) for pair in found if pair.blurred and not len(pair.torn)]
    unclear += _misnamed(evidence, gone | set(merged))
    return Taxonomy(
        merges=sorted(merges, key=lambda merge: -merge.rows),
        unclear=sorted(unclear, key=lambda item: -item.rows),
        new_classes=[
            NewClass(", ".join(own.phrases[:3]), own.phrases, own.count, quoted_rows(aside.corpus, own.rows[:4]))
            for own in (aside.candidates[:_MOST_CANDIDATES] if aside else [])
            if aside
        ],
        catch_alls=len(aside.corpus) if aside else 0,
        suggested=int((aside.suggested >= 0).sum()) if aside else 0,
        homes=_homes(aside) if aside else [],
    )


def catch_all_rows(aside: CatchAlls | None) -> pd.DataFrame:
    if not aside:
        return pd.DataFrame(columns=["id", "text", "label", "suggested", "new_class"], dtype="str")
    new_class = np.full(len(aside.corpus), "", dtype=object)
    for own in aside.candidates[:_MOST_CANDIDATES]:
        new_class[own.rows] = ", ".join(own.phrases[:3])
    suggested = pd.array([*aside.corpus.rubric.names, ""], dtype="str").take(aside.suggested)
    return aside.corpus.rows[["id", "text", "label"]].assign(suggested=suggested, new_class=new_class)


def _pairs(evidence: Evidence) -> tuple[np.ndarray, list[Pair]]:
    """The rows that were compared, and the pairs among their classes. Rows with several labels blur every pair."""
    corpus, blocks, scores = evidence.corpus, [], []
    for block, own in evidence.panel.practice.scores_of_pool():
        least = np.sort(np.abs(own), axis=1)[:, [-min(_KEPT_SCORES, own.shape[1])]]
        blocks.append(block)
        scores.append(csr_array(np.where(np.abs(own) >= least, own, 0)))
    rows = np.concatenate(blocks)
    single = np.flatnonzero(corpus.recorded[rows].sum(axis=1) == 1)
    rows, sets, screen = rows[single], evidence.sets, evidence.panel.screen
    if not len(rows):
        return rows, []
    accepted = sets.consensus[rows]
    if screen:  # it stands in where nobody else has given a set
        accepted = csr_array(accepted + screen.accept[rows].multiply(~sets.judged[rows, None]))
    trusted = evidence.answered.judged[rows]
    names = [item.short_name for item in corpus.rubric.classes]
    return rows, list(pairs(names, corpus.labels[rows], vstack(scores, "csr")[single], accepted, trusted))


def _merge(evidence: Evidence, target: int, joining: list[Pair]) -> DuplicateClasses:
    corpus, pool = evidence.corpus, evidence.panel.practice.shuffled
    names, classes = corpus.rubric.names, [target, *(pair.a for pair in joining)]
    counts = np.bincount(corpus.labels)[classes].tolist()
    why = {
        "same": "“{a}” and “{b}” have the same words.",
        "part": "“{a}” and “{b}” are named alike, and their texts cannot be told apart.",
        "other": "The texts of “{a}” and “{b}” cannot be told apart.",
    }
    reason = " ".join(why[pair.names].format(a=names[pair.a], b=names[pair.b]) for pair in joining)
    shown = np.concatenate([pool[corpus.labels[pool] == k][:_SHOWN] for k in classes])
    return DuplicateClasses([names[k] for k in classes], counts, sum(counts[1:]), reason, quoted_rows(corpus, shown))


def _torn(corpus: Corpus, rows: np.ndarray, pair: Pair) -> Unclear:
    names, torn = [corpus.rubric.names[k] for k in (pair.a, pair.b)], rows[pair.torn]
    sides = [torn[corpus.labels[torn] == k] for k in (pair.a, pair.b)]
    reason = f"{len(torn):,} judged texts fit both. {len(sides[0]):,} are filed under “{names[0]}”, "
    reason += f"and {len(sides[1]):,} under “{names[1]}”."
    return Unclear(
        "boundary", names, len(torn), reason, quoted_rows(corpus, np.concatenate([own[:_SHOWN] for own in sides]))
    )


def _boundary(corpus: Corpus, rows: np.ndarray, pair: Pair) -> Unclear:
    names, crossing = corpus.rubric.names, rows[pair.crossing]
    sides = [crossing[corpus.labels[crossing] == k] for k in (pair.a, pair.b)]
    totals = np.bincount(corpus.labels)[[pair.a, pair.b]]
    counts = [
        round(len(own) * total / seen)
        for own, total, seen in zip(sides, totals, (pair.rows_a, pair.rows_b), strict=True)
    ]
    reason = f"{counts[0]:,} of the {totals[0]:,} texts under “{names[pair.a]}” read like those under “{names[pair.b]}”"
    reason += f", and {counts[1]:,} of {totals[1]:,} the other way round." if counts[1] else "."
    shown = quoted_rows(corpus, np.concatenate([own[:_SHOWN] for own in sides]))
    return Unclear("boundary", [names[pair.a], names[pair.b]], sum(counts), reason, shown)


def _misnamed(evidence: Evidence, merging: set[int]) -> list[Unclear]:
    """Classes that every voting judge seldom accepts on their own rows. A duplicate's name is no puzzle."""
    corpus, panel, found = evidence.corpus, evidence.panel, []
    voters = {judge.name for judge in panel.voters} or set(panel.standing)
    readings: dict[str, list[ClassReading]] = {}
    for reading in panel.readings:
        if reading.judge in voters:
            readings.setdefault(reading.name, []).append(reading)
    for name, own in readings.items():
        k, first = corpus.rubric.find(name), own[0]
        seldom = all(reading.misread for reading in own)
        if panel.screen_only:  # it also mixes up clear names that share a word, such as "Arm" and "Upper arm"
            seldom &= first.accepted < _SCREEN_SELDOM and not name_words(name) & name_words(first.instead or "")
        if k in merging or first.rows < _LEAST_MISREAD or not seldom:
            continue
        rows = panel.practice.shuffled[corpus.labels[panel.practice.shuffled] == k]
        who = "the local judge" if panel.screen_only else first.judge
        reason = f"Going by the name, {who} would file only {first.accepted:.0%} of its {len(rows):,} texts there"
        reason += f", and {first.instead_share:.0%} under “{first.instead}”." if first.instead else "."
        missed = round(len(rows) * (1 - first.accepted))
        found.append(Unclear("name", [name], missed, reason, quoted_rows(corpus, rows[: 2 * _SHOWN]), first.phrases))
    return found


def _homes(aside: CatchAlls) -> list[Home]:
    names, best = aside.corpus.rubric.names, aside.surest_first
    counts = pd.Series(aside.suggested[aside.suggested >= 0]).value_counts()
    return [
        Home(names[k], int(rows), quoted_rows(aside.corpus, best[aside.suggested[best] == k][:_SHOWN], names[k]))
        for k, rows in counts.items()
    ]
