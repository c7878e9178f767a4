"""What the proxy and the out-of-sample model make of each label, before any answer.

It ranks; it measures and changes nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit

from casekit.corpus.corpus import Corpus
from casekit.corpus.derived import hash_of
from casekit.corpus.indices import ByLabel, ByRow, ByVersion
from casekit.corpus.own_model import OwnModel
from casekit.corpus.rubric import MANY_CLASSES
from casekit.quality.catchalls import CatchAlls, sort_catch_alls
from casekit.quality.class_model import USUAL_RATE, ClassModel, Reading
from casekit.quality.history import Relabelled
from casekit.quality.label_features import RIVALS, LabelFeatures, label_features
from casekit.quality.out_of_sample import OutOfSample, by_place
from casekit.stats.answers import Answers
from casekit.stats.sets import one_hot
from casekit.stats.votes import Votes, count_votes


class Versions(NamedTuple):
    """Today's labels, and after them the relabelled ones as they were. `label` is each one's place among today's."""

    label: ByVersion
    row: ByVersion
    code: ByVersion
    recorded: csr_array  # all of the row's classes


@dataclass(frozen=True)
class ProxyModel:
    """`proxy` is the first one that has read every audited row, by text.

    `flagging` are the proxies, by label, whose sets are shown where nobody has answered. Beside a panel, none is.
    """

    corpus: Corpus
    proxy: Answers | None
    flagging: Sequence[Answers]
    relabelled: Relabelled
    held_out: ByRow | None = None  # rows from whose labels and answers nothing is learnt

    @cached_property
    def votes(self) -> Votes:
        return count_votes(self.flagging, self.corpus.labels.code, len(self.corpus.rubric.classes))

    @cached_property
    def out_of_sample(self) -> OutOfSample:
        embeddings = self.proxy.embeddings if self.proxy else None
        return OutOfSample(self.corpus, embeddings, self.held_out, self.corpus.own_model)

    @cached_property
    def class_model(self) -> ClassModel:
        """From the recorded labels and no answer, so that line-ups, shortlists and samples can rest on it."""
        return ClassModel.of(self.out_of_sample, self.proxy, self.corpus.recorded)

    def class_model_from(self, labels: csr_array) -> ClassModel:
        """For any text, new ones too. So it does without the user's own model, which has read no new text."""
        model = self._for_every_text(OwnModel())
        other = ClassModel.of(model.out_of_sample, model.proxy, labels)
        return other if (other.taught != model.taught).nnz else model

    def _for_every_text(self, own_model: OwnModel) -> ClassModel:
        """Without a proxy that has read only the audited rows."""
        proxy = self.proxy_of_every_text
        out_of_sample = OutOfSample(self.corpus, proxy.embeddings if proxy else None, self.held_out, own_model)
        is_the_same = proxy is self.proxy and out_of_sample.has_own_model == self.out_of_sample.has_own_model
        return self.class_model if is_the_same else ClassModel.of(out_of_sample, proxy, self.corpus.recorded)

    @property
    def proxy_of_every_text(self) -> Answers | None:
        """The `proxy`, if it has read the catch-alls too."""
        proxy = self.proxy
        return proxy if proxy and len(proxy.state) == len(self.corpus.texts) and proxy.asked.all() else None

    @cached_property
    def catch_alls(self) -> CatchAlls:
        return sort_catch_alls(self._for_every_text(self.corpus.own_model))

    @cached_property
    def versions(self) -> Versions:
        corpus = self.corpus
        labels = self.corpus.labels
        before = self.relabelled.before
        label = np.concatenate([np.arange(len(labels)), self.relabelled.labels])
        recorded = vstack([labels.spread(corpus.recorded), one_hot(before, len(corpus.rubric.classes))], "csr")
        codes = np.concatenate([labels.code, before])
        return Versions(label, labels.row[label], codes, recorded)

    @cached_property
    def training_versions(self) -> np.ndarray:
        """Shuffled. A corrected label teaches as it was: now, it would teach that doubtful labels are right."""
        as_answered = np.arange(len(self.corpus.labels))
        as_answered[self.relabelled.labels] = len(as_answered) + np.arange(len(self.relabelled.labels))
        return as_answered[self._training_labels]

    @cached_property
    def content(self) -> str:
        """A hash of all that the features depend on, for the cache."""
        proxy = self.proxy and (self.proxy.state, self.proxy.accept, self.proxy.support)
        return hash_of((self.out_of_sample.content, self.versions.row, self.versions.code, proxy))

    @cached_property
    def version_features(self) -> LabelFeatures:
        versions = self.versions

        def compute() -> dict[str, np.ndarray]:
            rows = versions.row if len(self.relabelled.labels) else self.corpus.labels.rows
            proxy = self.proxy.take(rows) if self.proxy else None
            about_labels = versions.code, versions.recorded, self._training_labels, most_rivals
            surprise = self.class_model.surprise if self.has_many_classes else None
            return label_features(proxy, self._readings(), *about_labels, surprise).to_arrays()

        most_rivals = max(RIVALS, self.corpus.shortlist or 0)
        kept = self.corpus.cache.arrays("label features", (self.content, most_rivals), compute)
        return LabelFeatures.from_arrays(kept)

    @property
    def has_many_classes(self) -> bool:
        return len(self.corpus.rubric.classes) > MANY_CLASSES

    def _readings(self) -> Iterator[Reading]:
        """By version."""
        of_block = by_place(self.versions.row)
        for rows, shares, probabilities in self.class_model.read(self.out_of_sample.shuffled_rows):
            versions, in_block = of_block(rows)
            yield Reading(versions, shares[in_block], probabilities[in_block])

    @cached_property
    def features(self) -> LabelFeatures:
        return self.version_features.take(slice(len(self.corpus.labels)))

    @property
    def _training_labels(self) -> np.ndarray:
        order = self.out_of_sample.shuffled_labels
        return order[self.corpus.labels.spread(self.out_of_sample.is_training)[order]]

    @cached_property
    def p_wrong_for_sampling(self) -> ByLabel:
        """The same for all labels, unless the proxy has read them all or the user has brought a model."""
        has_a_model = self.proxy or self.out_of_sample.has_own_model
        return expit(self.features.log_odds) if has_a_model else np.full(len(self.corpus.labels), USUAL_RATE)
