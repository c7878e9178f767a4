"""Which shortlist goes with each text, and under which key its reply is filed.

A list is stored before anyone is asked, so every judge gets the same one. It stays while the text's labels are on it.
A reply is filed under its text together with the list as the prompt had it, so it lapses if one of those classes is
described anew, and counts again if that is undone. The list keeps the names of its day, so a rename changes no key.
"""

from collections.abc import Container, Mapping
from dataclasses import replace

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import digest, is_among
from casekit.corpus.masked_inputs import MaskedInputs
from casekit.judges.hosted.prompt import Question
from casekit.judges.logged import TextLabels
from casekit.judges.protocol import LineUpMaker
from casekit.store.arrays import classes_today
from casekit.store.log import LineUp
from casekit.store.store import Shortlist, Store


class Shortlists:
    """Texts go by their place in `masked_inputs`. `new` has the lists that were made here, and are not stored yet."""

    def __init__(self, corpus: Corpus, masked_inputs: MaskedInputs, store: Store) -> None:
        self._corpus = corpus
        self._masked_inputs = masked_inputs
        self._labels = TextLabels(corpus, masked_inputs)
        self.new: list[Shortlist] = []

        stored = store.shortlists()
        sources = corpus.source_keys[: len(corpus)]
        rows = np.flatnonzero(is_among(sources, [shortlist.text for shortlist in stored]))
        place_of = dict(zip(sources[rows].tolist(), masked_inputs.of_row[rows].tolist(), strict=True))
        self._stored: dict[int, list[Shortlist]] = {}
        for shortlist in reversed(stored):
            if shortlist.text in place_of:
                self._stored.setdefault(place_of[shortlist.text], []).append(shortlist)

    def in_use(self, question: Question, keys: Container[str]) -> dict[int, Shortlist]:
        """For each text, its latest list that holds and is among these `keys` of replies and batches."""
        return {
            place: shortlist
            for place in self._stored
            for shortlist in reversed(self._holding(place))
            if self.key(question, place, shortlist) in keys
        }

    def to_ask(self, rows: np.ndarray, make: LineUpMaker, anew: bool = False) -> dict[int, Shortlist]:
        """For the texts of these rows: the latest list that holds and has today's size, or else one made `anew`."""
        corpus = self._corpus
        lists = {}
        names = corpus.rubric.names
        size = corpus.shortlist or 0
        rows = rows[np.argsort(corpus.source_keys[rows], kind="stable")]
        places, first = np.unique(self._masked_inputs.of_row[rows], return_index=True)
        for place, row in zip(places.tolist(), rows[first].tolist(), strict=True):
            fitting = [shortlist for shortlist in self._holding(place) if shortlist.size == size]
            if anew or not fitting:
                # A label that the row had before stays in: the sample and the floors still count it.
                before = [name for old in self._stored.get(place, []) for name in old.lineup.recorded]
                recorded = sorted({*self._labels[place], *map(corpus.rubric.find, before)} - {-1})
                shown, decoys = make(row, recorded)
                lineup = LineUp(tuple(names[k] for k in recorded), None, tuple(names[k] for k in decoys))
                fitting = [Shortlist(int(corpus.source_keys[row]), size, tuple(names[k] for k in shown), lineup)]
            if fitting[0] not in self._stored.get(place, []):
                self.new.append(fitting[0])
            lists[place] = fitting[0]
        return lists

    def by_text(self, lists: Mapping[int, Shortlist]) -> dict[str, Shortlist]:
        return dict(zip(self._masked_inputs.texts.iloc[list(lists)], lists.values(), strict=True))

    def with_keys(self, question: Question, lists: Mapping[int, Shortlist]) -> MaskedInputs:
        """The texts, under the keys of their replies to these lists."""
        keys = self._masked_inputs.keys.copy()
        keys[list(lists)] = [self.key(question, place, shortlist) for place, shortlist in lists.items()]
        return replace(self._masked_inputs, keys=keys)

    def key(self, question: Question, place: int, shortlist: Shortlist) -> str:
        return digest(f"{self._masked_inputs.keys[place]}\n{question.listing(shortlist)}")

    def _holding(self, place: int) -> list[Shortlist]:
        """The stored lists that hold, the latest first. One with a renamed class follows its copy in today's names."""
        rubric = self._corpus.rubric
        holding = []
        for shortlist in self._stored.get(place, []):
            classes = classes_today(shortlist.shown, rubric)
            if classes and self._labels[place] <= set(classes):
                today = shortlist._replace(shown=tuple(rubric.names[k] for k in classes))
                holding += [shortlist] if today == shortlist else [today, shortlist]
        return holding
