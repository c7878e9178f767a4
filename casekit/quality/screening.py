"""What the screen and practice make of each label, before any answer. It ranks; it measures and changes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit

from casekit.analysis.answers import Answers
from casekit.analysis.label_features import RIVALS, LabelFeatures, graded, label_features
from casekit.analysis.many_classes import MANY_CLASSES, features_among_many
from casekit.analysis.sets import one_hot
from casekit.analysis.votes import Votes, count_votes
from casekit.corpus.corpus import Corpus
from casekit.corpus.derived import hash_of
from casekit.quality.catchalls import CatchAlls, sort_catch_alls
from casekit.quality.history import Relabelled
from casekit.quality.practice import Practice

USUAL_RATE = 0.15  # of wrong labels, where nothing better is known: about what the paper found
_SPELLING_IN_ODDS = 25  # which gives a cosine of character n-grams about the weight that a screen's log-odds get


class Lines(NamedTuple):
    """Today's labels, and after them the relabelled ones as they were. `label` is each one's place among today's."""

    label: np.ndarray
    row: np.ndarray
    code: np.ndarray
    recorded: csr_array  # all of the row's classes, under every name


@dataclass(frozen=True)
class Screening:
    """`screen` is the first one that has read every audited row, by text.

    `flagging` are the screens, by label, whose sets are shown where nobody has answered. Beside a panel, none is.
    """

    corpus: Corpus
    screen: Answers | None
    flagging: Sequence[Answers]
    relabelled: Relabelled
    held_out: np.ndarray | None = None  # rows from whose labels and answers nothing is learnt

    @cached_property
    def votes(self) -> Votes:
        screens = [self._under_every_name(screen) for screen in self.flagging]
        return count_votes(screens, self.corpus.labels.code, len(self.corpus.rubric.classes))

    @cached_property
    def practice(self) -> Practice:
        return Practice(self.corpus, self.screen.embeddings if self.screen else None, self.held_out)

    @property
    def screen_of_every_text(self) -> Answers | None:
        """The `screen`, if it has read the catch-alls too."""
        screen = self.screen
        return screen if screen and len(screen.state) == len(self.corpus.texts) and screen.asked.all() else None

    @cached_property
    def catch_alls(self) -> CatchAlls:
        screen = self.screen_of_every_text
        shares_the_model = screen or (self.practice.embeddings is None and self.held_out is None)
        return sort_catch_alls(self.practice if shares_the_model else Practice(self.corpus, None), screen)

    @cached_property
    def lines(self) -> Lines:
        corpus, labels, before = self.corpus, self.corpus.labels, self.relabelled.before
        label = np.concatenate([np.arange(len(labels)), self.relabelled.labels])
        recorded = vstack([labels.spread(corpus.recorded), one_hot(before, len(corpus.rubric.classes))], "csr")
        codes = np.concatenate([labels.code, before])
        return Lines(label, labels.row[label], codes, self.practice.under_every_name(recorded))

    @cached_property
    def training_lines(self) -> np.ndarray:
        """Shuffled. A corrected label teaches as it was: now, it would teach that doubtful labels are right."""
        as_answered = np.arange(len(self.corpus.labels))
        as_answered[self.relabelled.labels] = len(as_answered) + np.arange(len(self.relabelled.labels))
        return as_answered[self._training_labels]

    @cached_property
    def content(self) -> str:
        """A hash of all that the features depend on, for the cache."""
        screen = self.screen and (self.screen.state, self.screen.accept, self.screen.support)
        return hash_of((self.practice.content, self.lines.row, self.lines.code, screen))

    @cached_property
    def line_features(self) -> LabelFeatures:
        lines = self.lines

        def compute() -> dict[str, np.ndarray]:
            rows = lines.row if len(self.relabelled.labels) else self.corpus.labels.rows
            screen = self._under_every_name(self.screen.take(rows)) if self.screen else None
            scores = self.practice.scores_for(lines.row)
            about_labels = lines.code, lines.recorded, self._training_labels, most_rivals
            if not self.has_many_classes:
                return label_features(screen, scores, *about_labels).to_arrays()
            by_screen = partial(graded, screen) if screen else self._by_spelling
            return features_among_many(by_screen, scores, self.corpus.rubric.levels, *about_labels).to_arrays()

        most_rivals = max(RIVALS, self.corpus.shortlist or 0)
        kept = self.corpus.cache.arrays("label features", (self.content, most_rivals), compute)
        return LabelFeatures.from_arrays(kept)

    @property
    def has_many_classes(self) -> bool:
        return len(self.corpus.rubric.classes) > MANY_CLASSES

    def _by_spelling(self, lines: np.ndarray) -> np.ndarray:
        """In place of a screen: practice alone knows nothing of a class that has no rows."""
        return _SPELLING_IN_ODDS * self.practice.likeness_to_classes(self.lines.row[lines])

    @cached_property
    def features(self) -> LabelFeatures:
        return self.line_features.take(slice(len(self.corpus.labels)))

    @property
    def _training_labels(self) -> np.ndarray:
        order = self.practice.shuffled_labels
        return order[self.corpus.labels.spread(self.practice.teaching)[order]]

    @cached_property
    def doubt_for_sampling(self) -> np.ndarray:
        """The same for all labels, unless the screen has read them all or the user has brought a model."""
        has_a_model = self.screen or any(part is not None for part in self.corpus.own_model)
        return expit(self.features.log_odds) if has_a_model else np.full(len(self.corpus.labels), USUAL_RATE)

    def _under_every_name(self, screen: Answers) -> Answers:
        """A row is not in doubt for having the name that its class had at the time."""
        if not (renamed := self.practice.renamed):
            return screen
        if (support := screen.support) is not None:
            support, old, new = support.copy(), list(renamed), list(renamed.values())
            np.maximum.at(support.T, new, support.T[old])
            support[:, old] = support[:, new]
        return replace(screen, accept=self.practice.under_every_name(screen.accept), support=support)
