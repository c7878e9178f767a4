"""Advice on the class list, each piece with its counts and examples."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from casekit.corpus.corpus import Corpus, Status
from casekit.corpus.periods import dates
from casekit.display import Example
from casekit.evidence.class_readings import ClassReading
from casekit.evidence.dated_texts import dated_texts
from casekit.evidence.evidence import Evidence
from casekit.evidence.examples import quoted_labels, quoted_rows
from casekit.evidence.renumbering import Renumbering, renumberings
from casekit.evidence.verdict_table import open_suggestions
from casekit.judges.people import UNSORTED
from casekit.quality.catchalls import CATCH_ALLS, Candidate
from casekit.quality.name_words import name_words
from casekit.quality.out_of_sample import OutOfSample
from casekit.result import Result, Summary
from casekit.stats.renames import STRAYS, renamed_classes
from casekit.stats.sets import sparse_from_arrays, sparse_to_arrays
from casekit.taxonomy import overlap
from casekit.taxonomy.overlap import Pair, merge_groups
from casekit.taxonomy.sentences import advice_lines, advice_tables

_SHOWN = 2  # examples from each class
_LEAST_MISREAD = 15
_PROXY_SELDOM = 0.15  # the local judge alone misses much of a class whose name is clear to anyone
_KEPT_SCORES = 30  # for each row; the others are near zero


@dataclass(frozen=True)
class Advice:
    """`members` are the rows that it is about, as places among the corpus's labels followed by its catch-all rows."""

    members: np.ndarray = field(kw_only=True, repr=False, compare=False)


@dataclass(frozen=True)
class DuplicateClasses(Advice):
    """Classes that seem to be one."""

    classes: list[str]
    """The classes. The first stays."""
    counts: list[int]
    """The rows of each."""
    rows: int
    """The rows that would change class."""
    reason: str
    """The evidence, as a sentence."""
    examples: list[Example]
    """Some of the rows."""
    renamed: bool = False
    """Whether the others seem to be the first's earlier names."""


@dataclass(frozen=True)
class Unclear(Advice):
    """An unclear boundary or name."""

    kind: str
    """`boundary`, between two classes, or `name`, for one."""
    classes: list[str]
    """The classes."""
    rows: int
    """For a name, the class's rows. For a boundary, about how many fit both classes or read like the other's."""
    reason: str
    """The evidence, as a sentence."""
    examples: list[Example]
    """Some of the rows."""
    phrases: list[str] = field(default_factory=list)
    """For a name, phrases that its texts hold."""


@dataclass(frozen=True)
class NewClass(Advice):
    """A topic that has no class."""

    name: str
    """A name for it."""
    phrases: list[str]
    """Phrases that its texts hold."""
    rows: int
    """Its rows."""
    examples: list[Example]
    """Some of them."""


@dataclass(frozen=True)
class Home(Advice):
    """A class that is suggested for catch-all rows."""

    name: str
    """The class."""
    rows: int
    """The rows for which it is suggested."""
    examples: list[Example]
    """Some of them."""


@dataclass(frozen=True, repr=False)
class Taxonomy(Result):
    """Advice on the class list."""

    merges: list[DuplicateClasses]
    """Classes that seem to be one."""
    unclear: list[Unclear]
    """Unclear boundaries and names."""
    new_classes: list[NewClass]
    """Topics among the catch-all rows that have no class."""
    catch_alls: int
    """The number of catch-all rows."""
    suggested: int
    """Those for which a class is suggested."""
    homes: list[Home]
    """The suggested classes."""
    renumbered: list[Renumbering]
    """Codes that changed their meaning."""
    notes: list[str] = field(default_factory=list)

    @property
    def mapping(self) -> dict[str, str]:
        return {old: merge.classes[0] for merge in self.merges for old in merge.classes[1:]}

    def summary(self) -> Summary:
        return Summary(advice_lines(self, None), advice_tables(self))


def taxonomy(evidence: Evidence) -> Taxonomy:
    corpus = evidence.corpus
    renamed = _latest_names(evidence.proxy_model.out_of_sample)
    labels, pairs = _pairs(evidence)
    # A code that changed its meaning has two kinds of text, which is no fault of its class.
    renumbered = renumberings(evidence)
    changed = {corpus.rubric.find(name) for own in renumbered for code in own.codes for name in (code.name, code.meant)}
    pairs = [pair for pair in pairs if not {pair.a, pair.b} <= changed]
    parents = [item.parent for item in corpus.rubric.classes]
    # The same name under two parents is meant to be two classes.
    twins = [pair for pair in pairs if pair.duplicate and (pair.names != "same" or parents[pair.a] == parents[pair.b])]
    merged = merge_groups([pair for pair in twins if pair.a not in {*renamed, *renamed.values()}])
    gone = {pair.a for joining in merged.values() for pair in joining} | renamed.keys()
    merges = [_duplicates(evidence, renamed.get(target, target), joining) for target, joining in merged.items()]
    pairs = [pair for pair in pairs if not {pair.a, pair.b} & gone]
    unclear = [_torn(evidence, pair) for pair in pairs if len(pair.torn)]
    unclear += [_boundary(corpus, labels, pair) for pair in pairs if pair.blurred and not len(pair.torn)]
    unclear += _misnamed(evidence, gone | changed | {*merged, *renamed.values()})
    suggested, candidates = _homes_and_topics(evidence)
    return Taxonomy(
        merges=sorted(merges + _renames(evidence, renamed), key=lambda merge: -merge.rows),
        unclear=sorted(unclear, key=lambda item: -item.rows),
        new_classes=[
            NewClass(
                _name(candidate),
                candidate.phrases,
                len(candidate.rows),
                quoted_rows(corpus, candidate.rows[:4]),
                members=_places(corpus, candidate.rows),
            )
            for candidate in candidates
        ],
        catch_alls=int((corpus.status == Status.CATCH_ALL).sum()),
        suggested=int((suggested >= 0).sum()),
        homes=_homes(evidence, suggested),
        renumbered=renumbered,
    )


def catch_all_rows(evidence: Evidence) -> pd.DataFrame:
    """A line for each row under `exclude`.

    Columns:
        id: The row's id.
        text: Its text.
        label: Its catch-all.
        suggested_code: The code of `suggested`, if classes have codes.
        suggested: A class for it, if one fits.
        new_class: The proposed new class that it belongs to, if any.
    """
    corpus = evidence.corpus
    new_class = np.full(len(corpus.texts), "", dtype=object)
    suggested, candidates = _homes_and_topics(evidence)
    for candidate in candidates:
        new_class[candidate.rows] = _name(candidate)
    table = corpus.texts[["id", "text", "label"]]
    if codes := corpus.rubric.class_codes:
        table["suggested_code"] = pd.array([*codes, ""], dtype="str").take(suggested)
    table["suggested"] = pd.array([*corpus.rubric.names, ""], dtype="str").take(suggested)
    return table.assign(new_class=new_class)[corpus.status == Status.CATCH_ALL]


def _homes_and_topics(evidence: Evidence) -> tuple[np.ndarray, list[Candidate]]:
    """Each text's suggested class or -1, and the groups that need a new one.

    A class without rows has no texts to be like, so its group looks new until the panel has read it.
    """
    corpus = evidence.corpus
    judges = evidence.panel.voters_on_unsorted
    suggested = open_suggestions(evidence)
    has_no_rows = np.bincount(corpus.labels.code, minlength=len(corpus.rubric.classes)) == 0
    has_no_rows[corpus.excluded_classes] = False
    topics = []
    for candidate in _open_candidates(evidence):
        lines = candidate.rows - len(corpus)
        answers = sum(judge.answered[lines].sum() for judge in judges)
        votes = sum(judge.accept[lines].sum(axis=0) for judge in judges) * has_no_rows
        if answers >= CATCH_ALLS.least_texts and 2 * votes.max() > answers:
            suggested[candidate.rows[evidence.people.sorted_into[candidate.rows] == UNSORTED]] = votes.argmax()
        else:
            topics.append(candidate)
    return suggested, topics


def _open_candidates(evidence: Evidence) -> list[Candidate]:
    """Without the rows that a person has found a class for. The largest comes first."""
    homeless = evidence.people.sorted_into < 0
    candidates = [
        replace(item, rows=item.rows[homeless[item.rows]]) for item in evidence.proxy_model.catch_alls.candidates
    ]
    return sorted((item for item in candidates if len(item.rows) >= CATCH_ALLS.least_texts), key=lambda c: -len(c.rows))


def _places(corpus: Corpus, catch_all_rows: np.ndarray) -> np.ndarray:
    return len(corpus.labels) + np.searchsorted(corpus.needing_a_class, catch_all_rows)


def _name(candidate: Candidate) -> str:
    return ", ".join(candidate.phrases[:3])


def _pairs(evidence: Evidence) -> tuple[np.ndarray, list[Pair]]:
    """The labels that were compared, and the pairs among their classes. Rows with several labels blur every pair."""
    corpus = evidence.corpus
    out_of_sample = evidence.proxy_model.out_of_sample
    rows = out_of_sample.training_rows
    kept = corpus.cache.arrays(
        "leading scores", out_of_sample.content, lambda: sparse_to_arrays(_leading_scores(evidence))
    )
    single = np.flatnonzero(corpus.recorded[rows].sum(axis=1) == 1)
    rows = rows[single]
    sets = evidence.sets
    proxy = evidence.proxy_model.proxy
    if not len(rows):
        return rows, []
    accepted = sets.consensus[rows]
    if proxy:  # it stands in where nobody else has given a set
        accepted = csr_array(accepted + proxy.accept[rows].multiply(~sets.given[rows, None]))
    labels = corpus.labels.first[rows]
    names = [item.short_name for item in corpus.rubric.classes]
    scores = sparse_from_arrays(kept)[single]
    trusted = evidence.answered_sets.given[rows]
    return labels, list(
        overlap.pairs(names, corpus.labels.code[labels], scores, accepted, trusted, corpus.rubric.class_codes)
    )


def _leading_scores(evidence: Evidence) -> csr_array:
    blocks = []
    model = evidence.proxy_model.class_model
    for _, scores, _ in model.read(model.out_of_sample.training_rows):
        sizes = np.abs(scores)
        place = -min(_KEPT_SCORES, scores.shape[1])
        least = np.partition(sizes, place, axis=1)[:, [place]]
        blocks.append(csr_array(np.where(sizes >= least, scores, 0)))
    return vstack(blocks, "csr")


def _duplicates(evidence: Evidence, target: int, joining: list[Pair]) -> DuplicateClasses:
    names = evidence.corpus.rubric.titles
    why = {
        "same": "“{a}” and “{b}” have the same words.",
        "part": "“{a}” and “{b}” are named alike, and their texts cannot be told apart.",
        "other": "The texts of “{a}” and “{b}” cannot be told apart.",
    }
    reason = " ".join(why[pair.names].format(a=names[pair.a], b=names[pair.b]) for pair in joining)
    if evidence.corpus.rubric.classes[target].code:
        reason += " If these are an official codebook's codes, keep them, and write a rule for choosing between them."
    return _merge(evidence, [target, *(pair.a for pair in joining)], reason)


def _renames(evidence: Evidence, renamed: dict[int, int]) -> list[DuplicateClasses]:
    corpus = evidence.corpus
    merges = []
    for new in dict.fromkeys(renamed.values()):
        earlier = [old for old in renamed if renamed[old] == new]
        since = dates(corpus)[corpus.labels.row[corpus.labels.code == new]].quantile(STRAYS, "lower")
        reason = f"It seems to have been renamed: “{corpus.rubric.titles[new]}” takes over around {since:%Y-%m-%d}"
        merge = _merge(evidence, [new, *earlier], reason + ", with the same kind of text.")
        merges.append(replace(merge, renamed=True))
    return merges


def _latest_names(out_of_sample: OutOfSample) -> dict[int, int]:
    """Each class that seems to have been renamed, with the last of the names that it has had since."""
    texts = dated_texts(out_of_sample)
    steps = renamed_classes(*texts) if texts else {}
    latest = steps
    for _ in steps:
        latest = {old: steps.get(new, new) for old, new in latest.items()}
    return latest


def _merge(evidence: Evidence, classes: list[int], reason: str) -> DuplicateClasses:
    corpus = evidence.corpus
    pool = evidence.proxy_model.out_of_sample.shuffled_labels
    names = [corpus.rubric.names[k] for k in classes]
    counts = np.bincount(corpus.labels.code)[classes].tolist()
    shown = quoted_labels(corpus, np.concatenate([pool[corpus.labels.code[pool] == k][:_SHOWN] for k in classes]))
    moving = np.flatnonzero(np.isin(corpus.labels.code, classes[1:]))
    return DuplicateClasses(names, counts, len(moving), reason, shown, members=moving)


def _torn(evidence: Evidence, pair: Pair) -> Unclear:
    """It counts the texts that fit both as the graph does: wherever they are filed, and for the whole file."""
    corpus = evidence.corpus
    sets = evidence.answered_sets
    classes = [pair.a, pair.b]
    rows = np.flatnonzero(sets.given & (sets.consensus[:, classes].sum(axis=1) == 2))
    torn = corpus.labels.first[rows]
    weight = sets.weight[rows] if sets.weight[rows].any() else np.ones(len(rows))
    sides = [corpus.labels.code[torn] == k for k in classes]
    count = round(round(weight.sum(), 1))
    first = round(weight[sides[0]].sum())
    second = round(count - first - weight[~sides[0] & ~sides[1]].sum())

    titles = [corpus.rubric.titles[k] for k in classes]
    reason = "About " if (weight != 1).any() else ""
    reason += f"{count:,} texts fit both: {first:,} are filed under “{titles[0]}”, {second:,} under “{titles[1]}”"
    reason += f", and {count - first - second:,} elsewhere." if count > first + second else "."
    shown = quoted_labels(corpus, np.concatenate([torn[side][:_SHOWN] for side in sides]))
    return Unclear("boundary", [corpus.rubric.names[k] for k in classes], count, reason, shown, members=torn)


def _boundary(corpus: Corpus, labels: np.ndarray, pair: Pair) -> Unclear:
    names = corpus.rubric.names
    crossing = labels[pair.crossing]
    sides = [crossing[corpus.labels.code[crossing] == k] for k in (pair.a, pair.b)]
    totals = np.bincount(corpus.labels.code)[[pair.a, pair.b]]
    counts = [
        round(len(side) * total / seen)
        for side, total, seen in zip(sides, totals, (pair.rows_a, pair.rows_b), strict=True)
    ]
    first, second = (corpus.rubric.titles[k] for k in (pair.a, pair.b))
    reason = f"{counts[0]:,} of the {totals[0]:,} texts under “{first}” read like those under “{second}”"
    reason += f", and {counts[1]:,} of {totals[1]:,} the other way round." if counts[1] else "."
    shown = quoted_labels(corpus, np.concatenate([side[:_SHOWN] for side in sides]))
    return Unclear("boundary", [names[pair.a], names[pair.b]], sum(counts), reason, shown, members=crossing)


def _misnamed(evidence: Evidence, merging: set[int]) -> list[Unclear]:
    """Classes that every voting judge seldom accepts on their own rows, unless people do accept them."""
    corpus = evidence.corpus
    judges = evidence.panel.certification
    unclear = []
    shuffled = evidence.proxy_model.out_of_sample.shuffled_labels
    voters = {judge.name for judge in judges.heard} or set(judges.floors)
    readings: dict[str, list[ClassReading]] = {}
    for reading in judges.class_readings():
        if reading.judge in voters:
            readings.setdefault(reading.name, []).append(reading)
    for name, of_class in readings.items():
        k = corpus.rubric.find(name)
        first = of_class[0]
        seldom = all(reading.misread for reading in of_class)
        if not judges.has_panel:  # it also mixes up clear names that share a word, such as "Arm" and "Upper arm"
            seldom &= first.accepted < _PROXY_SELDOM and not name_words(name) & name_words(first.instead or "")
        if k in merging or first.rows < _LEAST_MISREAD or not seldom:
            continue
        rows = shuffled[corpus.labels.code[shuffled] == k]
        if evidence.people_keep_most(rows):
            continue
        who = first.judge if judges.has_panel else "the local judge"
        reason = f"Going by the name, {who} would file only {first.accepted:.0%} of its {len(rows):,} texts there"
        instead = first.instead and corpus.rubric.title_of(first.instead)
        reason += f", and {first.instead_share:.0%} under “{instead}”." if instead else "."
        shown = quoted_labels(corpus, rows[: 2 * _SHOWN])
        unclear.append(Unclear("name", [name], len(rows), reason, shown, first.phrases, members=rows))
    return unclear


def _homes(evidence: Evidence, suggested: np.ndarray) -> list[Home]:
    corpus = evidence.corpus
    surest = evidence.proxy_model.catch_alls.surest_first
    homes = []
    for k in pd.Series(suggested[suggested >= 0]).value_counts().index:
        name = corpus.rubric.names[k]
        rows = np.flatnonzero(suggested == k)
        sure = surest[suggested[surest] == k]
        shown = quoted_rows(corpus, (sure if len(sure) else rows)[:_SHOWN], name)
        homes.append(Home(name, len(rows), shown, members=_places(corpus, rows)))
    return homes
