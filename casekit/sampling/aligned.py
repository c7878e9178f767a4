"""A stored draw laid over today's rows, which may have been reordered, relabelled, deleted or added to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from casekit.analysis.answers import Answers, State, set_matrix
from casekit.analysis.sets import ones, only_rows
from casekit.analysis.votes import Verdict, Votes, count_votes
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import keys_of, scramble
from casekit.sampling.draws import Draw, KeptSets, id_keys
from casekit.sampling.estimator import Sample
from casekit.sampling.matching import pair_rows
from casekit.sampling.survey import Survey
from casekit.sampling.waves import answered_sample, with_credit
from casekit.tables.names import NameIndex


@dataclass(frozen=True)
class AlignedSample:
    """Arrays named `..._then` have a row for each row as drawn, and the others one for each of today's."""

    draw: Draw
    corpus: Corpus

    @cached_property
    def labels_then(self) -> np.ndarray:
        """In today's rubric; -1 for a label that is no longer a class."""
        labels = self.draw.rows["label"].cat
        return np.array([self.corpus.rubric.find(name) for name in labels.categories], dtype=np.int32)[labels.codes]

    @cached_property
    def origin(self) -> np.ndarray:
        """The row as drawn that each row is, whatever its label is now; -1 if it was added."""
        rows, corpus = self.draw.rows, self.corpus
        group, groups = corpus.facet("group")
        groups_then = keys_of(rows["group"].cat.categories)[rows["group"].cat.codes]
        by_id = corpus.config.columns.id and rows["id"].any()

        def keys(text: np.ndarray, ids: np.ndarray, label: np.ndarray, group: np.ndarray) -> list[np.ndarray]:
            filed = scramble(text, label)
            return [scramble(filed, ids), scramble(text, ids)] * bool(by_id) + [scramble(filed, group), filed, text]

        then = keys(rows["text"].to_numpy(), rows["id"].to_numpy(), self.labels_then, groups_then)
        now = keys(
            corpus.labels.spread(corpus.source_keys), id_keys(corpus), corpus.labels.code, keys_of(groups)[group]
        )
        return pair_rows(then, now, self.draw.drawn)

    @property
    def added(self) -> np.ndarray:
        return self.origin < 0

    @cached_property
    def unchanged(self) -> np.ndarray:
        return ~self.added & (self.labels_then[self.origin] == self.corpus.labels.code)

    @property
    def edited(self) -> bool:
        """Whether a drawn row was relabelled or deleted. Today's drawn rows are then no random sample."""
        return int((self.drawn & self.unchanged).sum()) < int(self.draw.drawn.sum())

    @cached_property
    def drawn(self) -> np.ndarray:
        return self.today(self.draw.drawn)

    @cached_property
    def weight(self) -> np.ndarray:
        probability = self.today(self.draw.probability)
        return self.drawn / np.where(probability > 0, probability, 1)

    @property
    def labels_as_drawn(self) -> np.ndarray:
        """Today's labels, with the edits to drawn rows undone."""
        then = self.labels_then[self.origin]
        return np.where(self.drawn & (then >= 0), then, self.corpus.labels.code)

    def today(self, values_then: np.ndarray) -> np.ndarray:
        """A value for each of today's rows; zero for an added one."""
        return np.where(self.added, values_then.dtype.type(0), values_then[self.origin])

    def domain_then(self, column: str, names: Sequence[str]) -> np.ndarray:
        """Each row's position among today's `names` for that column, or -1."""
        if column == "label":
            return self.labels_then
        index, own = NameIndex((name, i) for i, name in enumerate(names)), self.draw.rows[column].cat
        return np.array([index.find(name) for name in own.categories])[own.codes]

    def answers_then(self, judge: Answers) -> Answers:
        """The judge's answers on the rows as drawn: today's, or for a deleted row those that the draw kept."""
        rows, classes = len(self.draw.rows), judge.accept.shape[1]
        # Without kept answers, a drawn row may have been deleted for an answer that is now unknown.
        state, accept = np.where(self.draw.drawn, State.ERROR, State.NOT_ASKED), csr_array((rows, classes), dtype=int)
        if kept := self.draw.kept.get(judge.name):
            found = [[k] if k >= 0 else [] for k in map(self.corpus.rubric.find, kept.classes)]
            state, accept = kept.state, ones(kept.accept @ set_matrix(found, classes))
        source = len(self.corpus.labels) + np.arange(rows)
        source[self.origin[~self.added]] = np.flatnonzero(~self.added)
        states = np.concatenate([judge.state, state]).astype(np.int8)
        sets = vstack([judge.accept, accept], "csr")
        return Answers(judge.name, judge.kind, states[source], sets[source])

    def keeping(self, judges: Sequence[Answers], buying: bool = False) -> Draw:
        """The draw with these judges' answers. While `buying`, any drawn row may get one that is never kept."""
        kept, drawn = dict(self.draw.kept), self.draw.drawn
        for judge in map(self.answers_then, judges):
            state = np.where(buying & ~judge.asked, State.ERROR, judge.state) * drawn
            kept[judge.name] = KeptSets(state.astype(np.int8), only_rows(judge.accept, drawn), self.corpus.rubric.names)
        return replace(self.draw, kept=kept)

    def survey(
        self, answers_then: Sequence[Answers], now: Votes, inside: np.ndarray, picked: np.ndarray | None = None
    ) -> Survey:
        """The estimate for today's rows that are `inside`. `picked` is `People.picked` for the rows as drawn."""
        rows, labels = self.draw.rows, self.labels_then
        then = count_votes(answers_then, labels.clip(0), now.share.shape[1])
        then = replace(then, verdict=np.where(labels >= 0, then.verdict, Verdict.UNJUDGED))
        number, text, guess, eligible = (rows[key].to_numpy() for key in ("number", "text", "guess", "first_seen"))
        picked = np.full(len(rows), np.nan) if picked is None else picked
        sample = answered_sample(number, self.draw.waves, then.asked, text, guess, ~np.isnan(picked))
        if eligible.all() and (credited := with_credit(sample, picked, self.draw.wave == 0)).seen.any():
            sample = credited
        covered = (sample.probability > 0) | (~eligible & sample.seen.any())
        if not sample.seen[self.draw.wave > 0].any() and (2 * sample.seen.sum() < len(rows) or not eligible.all()):
            covered[:] = False  # the certain rows were not picked at random, and are too few to speak for the rest
        sample = replace(sample, probability=np.where(sample.probability > 0, sample.probability, 1))
        phases: tuple[Sample, Sample | None] = sample, None
        if not eligible.all():
            first = Sample(eligible & covered, rows["first_probability"].to_numpy(), rows["first_guess"].to_numpy())
            phases = first, sample
        return Survey(
            then,
            covered,
            *phases,
            now,
            inside,
            np.where(self.unchanged, self.origin, -1),
            self.draw.unit if self.corpus.labels.several_a_row else None,
        )


def overlap(keys: np.ndarray, others: np.ndarray) -> float:
    """The share of the smaller set of keys that is in the other."""
    keys, others = pd.unique(keys), pd.unique(others)
    return float(np.isin(keys, others).sum() / min(len(keys), len(others)))
