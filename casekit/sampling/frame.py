"""The sampling frame: a design laid over today's labels, which may have been added to, changed or deleted since.

Its lines are today's labels, and after them the strata's entries that have *gone*. Those stay in the frame because a
sample is random only as it was drawn: the rows that a user corrects or deletes are just the ones that it found wrong.
A relabelled row is one entry that has gone, and one label that has arrived.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import is_among, keys_of, scramble
from casekit.stats.answers import Answers, State
from casekit.stats.sets import at, only_rows, sizes
from casekit.store.arrays import answer_arrays, shown_matrix
from casekit.store.design import Design
from casekit.store.log import Answer
from casekit.store.stratum import EXACT, FACETS, Stratum, label_entries
from casekit.tables.names import NameIndex

NO_STRATUM = -1
_MERGED_SHARE = 0.9  # of a vanished class's texts that must now have one other class, for that to be a merge


@dataclass(frozen=True, eq=False)
class Frame:
    """Arrays are by line. `code` is -1 for a label that is no longer a class. `stratum` is a place in `strata`.

    `group_then` is the line's group as its stratum has it, by that stratum's own codes.
    `attrition` has the FACETS of the lines that have gone, and for each facet a number for the value, if it `left
    whole`.
    """

    corpus: Corpus
    strata: Sequence[Stratum]
    code: np.ndarray
    stratum: np.ndarray
    position: np.ndarray
    p_wrong: np.ndarray
    group_then: np.ndarray
    attrition: pd.DataFrame

    @classmethod
    def of(cls, corpus: Corpus, strata: Sequence[Stratum]) -> "Frame":
        """Where several `strata` hold a label, the newest has it. One that is left with none is dropped."""
        code = corpus.labels.code
        count = len(corpus.labels)
        if not strata:
            nowhere = np.full(count, NO_STRATUM), np.full(count, EXACT), np.zeros(count), np.full(count, -1)
            none_gone = pd.DataFrame(
                columns=["text", *FACETS, *(f"{name} left whole" for name in FACETS)], dtype=np.int64
            )
            return cls(corpus, (), code, *nowhere, none_gone)
        then = _entries(corpus, strata)
        origin = pair_up(_keys(then), _keys(label_entries(corpus).assign(code=code)))
        kept = np.bincount(origin[origin >= 0], minlength=len(then)) > 0
        is_gone = ~kept & then["stratum"].isin(then["stratum"][kept]) & (then["position"] != EXACT)
        attrition = then[is_gone]
        for column in FACETS:
            part = pd.factorize(then[column])[0] * len(strata) + then["stratum"].to_numpy()
            attrition[f"{column} left whole"] = np.where(np.isin(part, part[kept]), -1, part)[is_gone]

        def by_line(column: str, otherwise: float) -> np.ndarray:
            return np.concatenate(
                [np.where(origin >= 0, then[column].to_numpy()[origin], otherwise), attrition[column]]
            )

        return cls(
            corpus,
            strata,
            code=np.concatenate([code, attrition["code"]]),
            stratum=by_line("stratum", NO_STRATUM),
            position=by_line("position", EXACT),
            p_wrong=by_line("doubt", 0),
            group_then=by_line("group_then", -1),
            attrition=attrition.reset_index(drop=True),
        )

    def with_strata(self, strata: Sequence[Stratum]) -> "Frame":
        """Itself if it has these, since matching a large file takes seconds."""
        return self if tuple(self.strata) == tuple(strata) else Frame.of(self.corpus, strata)

    def __len__(self) -> int:
        return len(self.code)

    @cached_property
    def text(self) -> np.ndarray:
        """Each line's source key. Hashing a million texts takes seconds, and without a sample it is not needed."""
        return np.concatenate([self.corpus.labels.spread(self.corpus.source_keys), self.attrition["text"]])

    @cached_property
    def weight(self) -> np.ndarray:
        """What each line stands for, with a mean of 1 over today's. One that has gone keeps what it had."""
        today = self.corpus.weights
        if "weight" not in self.corpus.rows:
            return np.ones(len(self))
        as_drawn = self.attrition.get("weight", pd.Series(np.nan, self.attrition.index))  # none if drawn unweighted
        gone = as_drawn.fillna(pd.Series(np.append(today, today.mean())[self.namesakes]))
        return np.concatenate([today, gone.to_numpy(float)]) / today.mean()

    @cached_property
    def namesakes(self) -> np.ndarray:
        """For each line that has gone, one of today's labels with its text, or -1. Relabelled ones come first."""
        if not len(self.attrition):
            return np.zeros(0, dtype=int)
        labels = np.argsort(self.stratum[self.today] != NO_STRATUM, kind="stable")
        return np.append(labels, -1)[pair_up([self.text[labels]], [self.attrition["text"].to_numpy()])]

    @property
    def today(self) -> slice:
        return slice(len(self.corpus.labels))

    @cached_property
    def present(self) -> np.ndarray:
        return np.arange(len(self)) < len(self.corpus.labels)

    @cached_property
    def queued(self) -> list[np.ndarray]:
        """For each stratum, its lines that have a position."""
        lines = np.flatnonzero(self.position != EXACT)
        by_stratum = pd.Series(lines).groupby(self.stratum[lines]).indices
        return [lines[by_stratum.get(i, [])] for i in range(len(self.strata))]

    def assigned(self, design: Design, batches: Sequence[str] | None = None) -> np.ndarray:
        marked = np.zeros(len(self), dtype=bool)
        for stratum, lines in zip(self.strata, self.queued, strict=True):
            marked[lines] = design.assigned(stratum, batches)[self.position[lines]]
        return marked

    def answers_by_line(self, judge: Answers, logged: Mapping[int, Answer]) -> Answers:
        """From a judge's answers by row. A line that has gone takes that of a row with its text, or else the log's."""
        corpus = self.corpus
        today = judge.take(corpus.labels.rows)
        if not len(self.attrition):
            return today
        texts = self.attrition["text"].tolist()
        in_log = [logged.get(text) for text in texts]
        state, accept = answer_arrays(in_log, corpus.rubric)
        if judge.is_proxy:
            return today.followed_by(state, accept)

        keys, first = np.unique(corpus.source_keys[: len(corpus)], return_index=True)
        place = pd.Index(keys).get_indexer(texts)
        copies = judge.take(first[place])
        by_a_row = place >= 0
        if copies.shown is None:
            return today.followed_by(np.where(by_a_row, copies.state, state), _either(copies.accept, accept, by_a_row))

        # A corrected row may be waiting for a new shortlist, and no list speaks of a label that is not on it.
        codes = self.attrition["code"].to_numpy()
        by_a_row &= (copies.answered & _has_seen(copies.shown, codes)) | (state == State.NOT_ASKED)
        shown = _either(copies.shown, shown_matrix(in_log, corpus.rubric), by_a_row)
        seen = _has_seen(shown, codes)
        state = np.where(seen, np.where(by_a_row, copies.state, state), State.OUTDATED).astype(np.int8)
        return today.followed_by(state, only_rows(_either(copies.accept, accept, by_a_row), seen), shown)

    def facet(self, column: str) -> tuple[np.ndarray, list[str]]:
        """`Corpus.facet` by line; -1 for a value that no row has any more."""
        if column == "label":
            return self.code, self.corpus.rubric.names
        codes, names = self.corpus.facet(column)
        index = NameIndex((name, i) for i, name in enumerate(names))
        then, values = pd.factorize(self.attrition[column])
        gone = np.array([*map(index.find, values), -1])[then]
        if column == "split":  # drawn before it had one
            gone = np.where(gone < 0, self.by_line(codes)[len(codes) :], gone)
        return np.concatenate([codes, gone]), names

    def by_line(self, part: np.ndarray) -> np.ndarray:
        """From a part for each of today's labels. A relabelled row is still in its part, and a deleted one in none."""
        return np.concatenate([part, np.append(part, -1)[self.namesakes]])

    def removed_whole(self, answered: np.ndarray) -> np.ndarray:
        """Marks the lines that left with their whole class, group, month or file.

        That kind of edit takes answered and unanswered rows alike, so what remains of the sample is still fair.
        """
        removed_whole = np.zeros(len(self), dtype=bool)
        is_gone = ~self.present
        for column in FACETS:
            whole_part = self.attrition[f"{column} left whole"].to_numpy()
            # A small class can also vanish because its rows were all answered, and corrected.
            with_unanswered = np.isin(whole_part, whole_part[~answered[is_gone]])
            removed_whole[is_gone] |= (whole_part >= 0) & with_unanswered
        return removed_whole


def _either(first: csr_array, second: csr_array, takes_first: np.ndarray) -> csr_array:
    return only_rows(first, takes_first) + only_rows(second, ~takes_first)


def _has_seen(shown: csr_array, codes: np.ndarray) -> np.ndarray:
    return (sizes(shown) == 0) | (at(shown, codes) > 0)


def merged_classes(corpus: Corpus, strata: Sequence[Stratum]) -> dict[str, int]:
    """The classes that a user merged by editing the data, with no `mapping`: their names, and what they joined."""
    merged = {}
    rubric = corpus.rubric
    for stratum in strata:
        codes = [rubric.find(name) for name in stratum.classes]
        for name in (name for name, code in zip(stratum.classes, codes, strict=True) if code < 0):
            texts = stratum.entries["text"][stratum.entries["label"] == name]
            today = corpus.labels.code[is_among(corpus.labels.spread(corpus.source_keys), texts)]
            counts = np.bincount(today, minlength=1)
            if counts.max() > _MERGED_SHARE * max(len(today), len(texts)) and counts.argmax() in codes:
                merged[name] = int(counts.argmax())
    return merged


def _entries(corpus: Corpus, strata: Sequence[Stratum]) -> pd.DataFrame:
    """With their classes in today's rubric, in the order of their claims on today's labels: the newest stratum's first.

    But a class's rows look like arrivals between its renaming and the `mapping` for that, and then go back.
    """
    merged = merged_classes(corpus, strata)
    parts = []
    for i, stratum in reversed(list(enumerate(strata))):
        labels = stratum.entries["label"].cat
        codes = np.array([merged.get(name, corpus.rubric.find(name)) for name in labels.categories], dtype=np.int32)
        renamed = ~labels.categories.isin(corpus.rubric.names)
        is_replaced = any(later.takes_over_at or later.seed != stratum.seed for later in strata[i + 1 :])
        claims_first = renamed[labels.codes] & (not is_replaced) & (stratum.entries["position"] != EXACT)
        group = stratum.entries["group"].cat.codes.astype(np.int32)
        parts.append(stratum.entries.assign(stratum=i, code=codes[labels.codes], group_then=group, first=claims_first))
    entries = pd.concat(parts, ignore_index=True)
    return entries.sort_values("first", ascending=False, kind="stable", ignore_index=True).drop(columns="first")


def _keys(entries: pd.DataFrame) -> list[np.ndarray]:
    """Copies of a text under one label differ only in their facets, so those tell which of them has gone."""
    filed = placed = scramble(entries["text"].to_numpy(), entries["code"].to_numpy())
    for column in ("group", "native", "month"):
        codes, values = pd.factorize(entries[column])
        placed = scramble(placed, keys_of([*values, ""])[codes])
    return [placed, filed]


def pair_up(then: Sequence[np.ndarray], now: Sequence[np.ndarray]) -> np.ndarray:
    """For each of today's items, the earlier one that it is, or -1.

    `then` and `now` have a key for each item, from the strictest key to the loosest. Each pairs the items that are
    still unpaired, and among copies the first with the first.
    """
    origin = np.full(len(now[0]), -1)
    taken = np.zeros(len(then[0]), dtype=bool)
    for old_keys, new_keys in zip(then, now, strict=True):
        old = np.flatnonzero(~taken)
        new = np.flatnonzero(origin < 0)
        codes, kinds = pd.factorize(np.concatenate([old_keys[old], new_keys[new]]))
        old_kind = codes[: len(old)]
        new_kind = codes[len(old) :]
        copies = np.bincount(old_kind, minlength=len(kinds))
        by_kind = old[np.argsort(old_kind, kind="stable")]
        starts = np.cumsum(copies) - copies
        nth_copy = pd.Series(new_kind).groupby(new_kind).cumcount().to_numpy()
        paired = nth_copy < copies[new_kind]
        origin[new[paired]] = by_kind[(starts[new_kind] + nth_copy)[paired]]
        taken[origin[new[paired]]] = True
    return origin
