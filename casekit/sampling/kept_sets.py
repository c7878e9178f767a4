"""A panel's answers on its sample, kept by source text for the rows that are later deleted.

Replies are stored under the masked text, which cannot be worked out once the row has gone.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from casekit.analysis.answers import Answers, State, set_matrix
from casekit.analysis.sets import ones, only_rows
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import digest
from casekit.corpus.rubric import Rubric
from casekit.sampling.frame import Frame
from casekit.store.store import Store


@dataclass(frozen=True)
class KeptSets:
    """One judge's answers, for each of some distinct text keys. `classes` names the columns of `accept`."""

    text: np.ndarray
    state: np.ndarray
    accept: csr_array
    classes: list[str]

    def under(self, rubric: Rubric) -> csr_array:
        codes = [[code] if code >= 0 else [] for code in map(rubric.find, self.classes)]
        return ones(self.accept @ set_matrix(codes, len(rubric.classes)))

    def save(self, judge: str, store: Store) -> None:
        arrays = {"text": self.text, "state": self.state, "indptr": self.accept.indptr, "indices": self.accept.indices}
        store.put(_name(judge), arrays | {"classes": np.frombuffer(json.dumps(self.classes).encode(), np.uint8)})

    @classmethod
    def load(cls, judge: str, store: Store) -> "KeptSets | None":
        if not (arrays := store.get(_name(judge))):
            return None
        classes, indices = json.loads(arrays["classes"].tobytes()), arrays["indices"]
        entries = np.ones(len(indices), np.int32), indices, arrays["indptr"]
        return cls(arrays["text"], arrays["state"], csr_array(entries, (len(arrays["text"]), len(classes))), classes)

    def add_to_store(self, judge: str, rubric: Rubric, store: Store) -> None:
        """Over what is kept of the same texts."""
        parts = [self, *filter(None, [KeptSets.load(judge, store)])]
        text, first = np.unique(np.concatenate([part.text for part in parts]), return_index=True)
        state, accept = np.concatenate([p.state for p in parts]), vstack([p.under(rubric) for p in parts], "csr")
        KeptSets(text, state[first], accept[first], rubric.names).save(judge, store)


def keep_sets(by_row: Sequence[Answers], rows: np.ndarray, corpus: Corpus, store: Store, buying: bool) -> None:
    """Keep each voter's answers on the marked `rows`. While `buying`, any of them may get one that is never kept."""
    rows = np.flatnonzero(rows)
    for judge in (judge.take(rows) for judge in by_row if not judge.screens):
        state = np.where(buying & ~judge.asked, State.ERROR, judge.state).astype(np.int8)
        kept = KeptSets(corpus.source_keys[rows], state, judge.accept, corpus.rubric.names)
        kept.add_to_store(judge.name, corpus.rubric, store)


def answers_by_line(judge: Answers, frame: Frame, kept: KeptSets | None) -> Answers:
    """From a judge's answers by row: on today's labels, and on the lines that have gone."""
    corpus, today = frame.corpus, judge.take(frame.corpus.labels.rows)
    if not len(frame.gone):
        return today
    # A line that has gone takes the answer of a row that still has its text, or else the one that was kept.
    audited = judge.take(slice(len(corpus)))
    sources = [(corpus.source_keys[: len(corpus)], audited.state, audited.accept)]
    sources += [(kept.text, kept.state, kept.under(corpus.rubric))] if kept else []
    texts, states, sets = zip(*sources, strict=True)
    keys, first = np.unique(np.concatenate(texts), return_index=True)
    position = pd.Index(keys).get_indexer(frame.text[~frame.present])
    source, has_answer = first[position], (position >= 0) & (not judge.screens)
    state = (np.concatenate(states)[source] * has_answer).astype(np.int8)
    return today.followed_by(state, only_rows(vstack(sets, "csr")[source], has_answer))


def _name(judge: str) -> str:
    return f"kept/{digest(judge)}"
