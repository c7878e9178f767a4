"""What the screen and practice make of each label, before any answer. It ranks; it measures and changes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casekit.analysis.answers import Answers
from casekit.analysis.label_features import LabelFeatures, label_features
from casekit.analysis.votes import Votes, count_votes
from casekit.corpus.corpus import Corpus
from casekit.results.practice import Practice


@dataclass(frozen=True)
class Screening:
    """`screen` is the first one that has read every audited row, by text.

    `flagging` are the screens, by label, whose sets are shown where nobody has answered. Beside a panel, none is.
    """

    corpus: Corpus
    screen: Answers | None
    flagging: Sequence[Answers]

    @cached_property
    def votes(self) -> Votes:
        return count_votes(self.flagging, self.corpus.labels.code, len(self.corpus.rubric.classes))

    @cached_property
    def practice(self) -> Practice:
        return Practice(self.corpus, self.screen.embeddings if self.screen else None)

    @cached_property
    def features(self) -> LabelFeatures:
        labels = self.corpus.labels
        screen = self.screen.take(labels.rows) if self.screen else None
        return label_features(screen, self.practice.label_scores(), labels.code, labels.spread(self.corpus.recorded))

    @cached_property
    def doubt_for_sampling(self) -> np.ndarray:
        """The same for all labels, unless the screen has read them all."""
        return self.features.doubt if self.screen else np.full(len(self.corpus.labels), 0.5)
