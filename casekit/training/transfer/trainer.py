"""Training on folds. A learner is handed a fold's training rows only, and a finished fold is never rerun."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import digest
from casekit.errors import InputError
from casekit.judges.local.judge import Local
from casekit.judges.local.runner import ModelRunner
from casekit.progress import log
from casekit.stats.votes import Votes, count_votes
from casekit.store.store import Store
from casekit.training.multi_hot import training_targets
from casekit.training.transfer.learners import Learner, Savable
from casekit.training.transfer.llm import Llm
from casekit.training.transfer.protocols import Fold


@dataclass
class Trainer:
    """`votes` are the panel's and people's only: the local judge's stored ones were fitted on test rows too.

    `coarse` gives each of the rubric's classes its class in the taxonomy that is trained on.
    """

    corpus: Corpus
    store: Store
    runner: ModelRunner
    votes: Votes
    fill: Local | None
    coarse: np.ndarray
    _last: tuple[Fold, Votes] | None = None

    def texts(self, rows: np.ndarray) -> list[str]:
        return self.corpus.rows["text"].iloc[rows].tolist()

    def targets(self, fold: Fold, kind: str, seed: int) -> np.ndarray | csr_array:
        labels = self.coarse[self.corpus.labels.code[fold.train]]
        return labels if kind == "raw" else training_targets(kind, labels, self._fold_votes(fold), seed)

    def predict(self, learner: Learner, fold: Fold, kind: str, seed: int) -> np.ndarray:
        targets = self.targets(fold, kind, seed)
        name = f"fold/{self._key(learner, fold, targets, seed)}"
        if stored := self.store.get(name):
            return stored["predicted"]
        if learner.learns and not isinstance(learner, Llm):
            log.info("Training on %s rows: %s, %s, %s.", f"{len(fold.train):,}", fold.protocol, fold.group, kind)
        learner.fit(self.texts(fold.train), targets, seed)
        predicted = learner.predict(self.texts(fold.test))
        if not isinstance(learner, Llm):  # its replies are in the store already, and may still be coming
            self.store.put(name, {"predicted": predicted})
        return predicted

    def save(self, learner: Savable, fold: Fold, kind: str, seed: int, folder: Path) -> None:
        """Train on the fold and write the model to `folder`, unless that very model is there."""
        targets = self.targets(fold, kind, seed)
        key = self._key(learner, fold, targets, seed)
        stamp = folder / "casekit-key.txt"
        if folder.exists() and not stamp.exists():
            raise InputError(f"{folder} exists and is not a model that casekit saved. Choose another --save.")
        if stamp.exists() and stamp.read_text() == key:
            return
        learner.fit(self.texts(fold.train), targets, seed)
        scratch = folder.with_name(f".{folder.name}.partial")
        scratch.mkdir(parents=True, exist_ok=True)
        learner.save(scratch)
        (scratch / stamp.name).write_text(key)
        shutil.rmtree(folder, ignore_errors=True)
        scratch.rename(folder)

    def _key(self, learner: Learner, fold: Fold, targets: np.ndarray | csr_array, seed: int) -> str:
        keys = self.corpus.text_keys
        answers = [targets.indptr, targets.indices] if isinstance(targets, csr_array) else [targets]
        parts = [keys[fold.train], keys[fold.test], *answers]
        return digest(f"{learner.identity} {seed} {[part.astype(np.int64).tobytes().hex() for part in parts]}")

    def _fold_votes(self, fold: Fold) -> Votes:
        if self._last is None or self._last[0] is not fold:
            labels = self.corpus.labels.code[fold.train]
            votes = self.votes.take(fold.train)
            if self.fill and not votes.judged.all():
                filler = self.fill.apart(self.corpus.rubric, self.texts(fold.train), self.runner)
                votes = votes.overruled(count_votes([filler], labels, len(self.coarse)), ~votes.judged)
            self._last = fold, votes.coarsened(self.coarse, labels)
        return self._last[1]
