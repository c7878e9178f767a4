"""The learner interface, the zero-shot learners, and finding a learner by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from casekit.corpus.rubric import Rubric
from casekit.errors import InputError, quoted
from casekit.extras import require_extra
from casekit.judges.hosted.judge import Hosted
from casekit.judges.local.judge import Local
from casekit.judges.local.models import Apply
from casekit.store.store import Store
from casekit.training.transfer.encoder import Encoder
from casekit.training.transfer.experiment import Experiment
from casekit.training.transfer.llm import MODES, Llm
from casekit.training.transfer.tfidf import Tfidf


class Learner(Protocol):
    """`fit` is given training rows and nothing else; `predict` is given texts without labels."""

    @property
    def learns(self) -> bool:
        """False for a zero-shot learner, which ignores its training rows."""

    @property
    def identity(self) -> str:
        """Everything that decides its predictions, apart from the rows and the seed."""

    def fit(self, texts: Sequence[str], targets: np.ndarray | csr_array, seed: int) -> None: ...

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        """A class for each text; -1 for none."""


class Savable(Learner, Protocol):
    def save(self, folder: Path) -> None: ...


@dataclass
class ZeroShot:
    """The class whose description is nearest, or most entailed. Nothing is adapted to any text."""

    judge: Local
    rubric: Rubric
    apply: Apply
    learns = False

    @property
    def identity(self) -> str:
        model = self.judge.grader(self.rubric, self.apply).models[0]
        return f"zero-shot, {model.identity}, {self.rubric.model_dump_json()}"

    def fit(self, texts: Sequence[str], targets: np.ndarray | csr_array, seed: int) -> None:
        """There is nothing to fit."""

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        grader = self.judge.grader(self.rubric, self.apply)
        if self.judge.local == "nli":
            return grader.judge(texts, {}).support.argmax(1)
        model = grader.models[0]
        glosses = [item.gloss for item in self.rubric.classes]
        text_embeddings, class_embeddings = (
            self.apply(model, batch).values.astype(np.float32) for batch in (texts, glosses)
        )
        return (text_embeddings @ class_embeddings.T).argmax(1)


def find_learner(
    name: str, experiment: Experiment, rubric: Rubric, hosted: Sequence[Hosted], apply: Apply, store: Store
) -> Learner:
    kind, _, model = name.partition(":")
    if name == "tfidf":
        return Tfidf(tuple(rubric.names))
    if kind in ("encoder", "nli") or (kind == "nearest" and model):
        require_extra("models", f"--learner {name}")
    if kind == "encoder":
        return Encoder(
            model or "distilbert/distilbert-base-uncased",
            tuple(rubric.names),
            experiment.epochs,
            experiment.learning_rate,
        )
    if kind in ("nearest", "nli"):
        local = Local(name=name, local="nli" if kind == "nli" else "local", models=[model] if model else [])
        return ZeroShot(local, rubric, apply)
    if kind in MODES:
        # Text leaves the machine only for a model that corpus.yaml names.
        for judge in hosted:
            if model in (judge.name, judge.model):
                return Llm(kind, judge, rubric, store)
        raise InputError(f"--learner {name}: name that model in corpus.yaml first, under `learners` or `judges`.")
    raise InputError(
        f"--learner {quoted(name)}: use tfidf, encoder[:MODEL], nearest[:MODEL], nli[:MODEL], or for a hosted "
        "model llm:NAME, llm-few-shot:NAME or llm-names:NAME."
    )
