"""What the screen and practice make of each label, before any answer. It ranks; it measures and changes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import vstack

from casekit.analysis.answers import Answers
from casekit.analysis.doubt import LabelFeatures, label_features
from casekit.analysis.sets import one_hot
from casekit.analysis.votes import Votes, count_votes
from casekit.corpus.corpus import Corpus
from casekit.quality.catchalls import CatchAlls
from casekit.quality.history import Relabelled
from casekit.quality.practice import Practice

USUAL_RATE = 0.15  # of wrong labels, where nothing better is known: about what the paper found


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

    @cached_property
    def catch_alls(self) -> CatchAlls:
        corpus, screen = self.corpus, self.screen
        if screen and len(screen.state) == len(corpus.texts) and screen.asked.all():
            return CatchAlls(corpus, self.practice, screen)
        return CatchAlls(corpus, Practice(corpus, None), None)

    @cached_property
    def with_history(self) -> tuple[LabelFeatures, np.ndarray]:
        """The features and classes of today's labels, and after them of the `relabelled` ones as they were."""
        corpus, labels, before = self.corpus, self.corpus.labels, self.relabelled.before
        rows = np.concatenate([labels.row, labels.row[self.relabelled.labels]])
        codes = np.concatenate([labels.code, before])
        recorded = vstack([labels.spread(corpus.recorded), one_hot(before, len(corpus.rubric.classes))], "csr")
        recorded = self.practice.under_every_name(recorded)
        screen = self._under_every_name(self.screen.take(rows if len(before) else labels.rows)) if self.screen else None
        practice = self.practice

        def compute() -> dict[str, np.ndarray]:
            return label_features(
                screen, practice.scores_for(rows), codes, recorded, practice.teaching[rows]
            ).to_arrays()

        inputs = practice.content, rows, codes, screen and (screen.state, screen.accept, screen.support)
        return LabelFeatures.from_arrays(corpus.cache.arrays("label features", inputs, compute)), codes

    @cached_property
    def features(self) -> LabelFeatures:
        return self.with_history[0].take(slice(len(self.corpus.labels)))

    @cached_property
    def doubt_for_sampling(self) -> np.ndarray:
        """The same for all labels, unless the screen has read them all or the user has brought a model."""
        has_a_model = self.screen or any(part is not None for part in self.corpus.own_model)
        return self.features.doubt if has_a_model else np.full(len(self.corpus.labels), USUAL_RATE)

    def _under_every_name(self, screen: Answers) -> Answers:
        """A row is not in doubt for having the name that its class had at the time."""
        if not (renamed := self.practice.renamed):
            return screen
        if (support := screen.support) is not None:
            support, old, new = support.copy(), list(renamed), list(renamed.values())
            np.maximum.at(support.T, new, support.T[old])
            support[:, old] = support[:, new]
        return replace(screen, accept=self.practice.under_every_name(screen.accept), support=support)
