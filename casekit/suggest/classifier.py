"""The class model, made ready for texts that it has never seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.asking.local_judge import catch_up
from casekit.evidence.evidence import Evidence
from casekit.evidence.workspace import Workspace
from casekit.judges.local.judge import Local, block_size
from casekit.quality.class_model import ClassModel, NewTexts
from casekit.quality.out_of_sample import OutOfSample
from casekit.quality.splits import among_candidates
from casekit.stats.answers import Answers
from casekit.stats.ridge import Scored
from casekit.suggest.promise import Trial
from casekit.suggest.trial import best_classes, run_trial


class Predictions(NamedTuple):
    """By text. `p_wrong` is that of its most doubtful label, and NaN if it has none.

    `classes` and `p_right` are among a split's candidates. The trial knew no candidates, so the promise goes by
    the class that the text alone gives, and its probability.
    """

    classes: np.ndarray
    p_right: np.ndarray
    familiarity: np.ndarray
    p_wrong: np.ndarray
    class_by_text: np.ndarray
    p_by_text: np.ndarray


@dataclass(frozen=True)
class Classifier:
    """`read` is the local judge, if the `model` has one. The last three fields are those of `Tried`."""

    evidence: Evidence
    model: ClassModel
    read: Callable[[Sequence[str]], Answers] | None
    trial: Trial
    labelled: np.ndarray
    since: str | None

    @classmethod
    def of(cls, workspace: Workspace) -> "Classifier":
        """The local judge first reads what it has not read of the corpus."""
        corpus = workspace.corpus
        local = catch_up(workspace)
        evidence = workspace.evidence()
        with workspace.opened() as store:
            read = local.reader(corpus, store) if local else None
        model = _for_new_texts(evidence, local)
        return cls(evidence, model, read, *run_trial(model))

    def predict(self, gists: pd.Series, codes: np.ndarray, candidates: csr_array) -> Predictions:
        """`codes` has a column for each of a text's labels, and may have none."""
        step = block_size(self.evidence.corpus.rubric)
        parts = [slice(start, start + step) for start in range(0, len(gists), step)]
        blocks = [self._predict(gists.iloc[part], codes[part], candidates[part]) for part in parts]
        return Predictions(*map(np.concatenate, zip(*blocks, strict=True)))

    def _predict(self, gists: pd.Series, codes: np.ndarray, candidates: csr_array) -> Predictions:
        texts = NewTexts(gists, self.read(gists.tolist()) if self.read else None)
        p_wrong = np.full(len(gists), np.nan)
        for labels in codes.T:
            p_wrong = np.fmax(p_wrong, self.model.p_wrong_of_new(texts, labels))
        blocks = list(self.model.of_new(texts))
        narrowed = [Scored(places, among_candidates(scores, candidates[places])) for places, scores in blocks]
        best = best_classes(narrowed, self.evidence.corpus)
        by_text = best_classes(blocks, self.evidence.corpus)
        return Predictions(*best, self.model.familiarity_of_new(texts), p_wrong, by_text.classes[:, 0], by_text.p_right)


def _for_new_texts(evidence: Evidence, local: Local | None) -> ClassModel:
    """Without a plug-in's ranking. A new text has none, so the trial must do without."""
    model = evidence.class_model
    corpus = evidence.corpus
    proxy = next((answers for answers in evidence.panel.by_row if local and answers.name == local.name), None)
    if model.proxy is proxy:
        return model
    out_of_sample = OutOfSample(corpus, proxy.embeddings if proxy else None)
    return replace(model, out_of_sample=out_of_sample, proxy=proxy)
