"""The learner interface, the zero-shot learners, and finding a learner by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from casekit.corpus.config import Hosted, Local
from casekit.corpus.rubric import Rubric
from casekit.errors import InputError, quoted
from casekit.judges.local import local_judge, model_names
from casekit.judges.models import Apply, Embedder
from casekit.runs.store import Store
from casekit.training.encoder import Encoder
from casekit.training.experiment import Experiment
from casekit.training.llm import MODES, Llm
from casekit.training.tfidf import Tfidf


class Learner(Protocol):
    """`fit` is given training rows and nothing else; `predict` is given texts without labels."""

    @property
    def learns(self) -> bool:
        """False for a zero-shot learner, which ignores its training rows."""

    def fit(self, texts: Sequence[str], targets: np.ndarray | csr_array, seed: int) -> None: ...

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        """A class for each text; -1 for none."""


class Savable(Learner, Protocol):
    def save(self, folder: Path) -> None: ...


@dataclass
class ZeroShot:
    """The class whose description is nearest, or most entailed. Nothing is adapted to any text."""

    spec: Local
    rubric: Rubric
    apply: Apply
    learns = False

    def __repr__(self) -> str:
        return f"ZeroShot({self.spec!r}, {self.rubric!r})"

    def fit(self, texts: Sequence[str], targets: np.ndarray | csr_array, seed: int) -> None:
        """There is nothing to fit."""

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        if self.spec.local == "nli":
            return local_judge(self.spec, self.rubric, self.apply).judge(texts, {})[:, :-1].argmax(1)
        model = Embedder(model_names(self.spec)[0])
        glosses = [item.gloss for item in self.rubric.classes]
        rows, classes = (self.apply(model, each)[:, :-1].astype(np.float32) for each in (texts, glosses))
        return (rows @ classes.T).argmax(1)


def find_learner(
    name: str, experiment: Experiment, rubric: Rubric, hosted: Sequence[Hosted], apply: Apply, store: Store
) -> Learner:
    kind, _, model = name.partition(":")
    if name == "tfidf":
        return Tfidf(tuple(rubric.names))
    if kind == "encoder":
        return Encoder(
            model or "distilbert/distilbert-base-uncased",
            tuple(rubric.names),
            experiment.epochs,
            experiment.learning_rate,
        )
    if kind in ("nearest", "nli"):
        spec = Local(name=name, local="nli" if kind == "nli" else "local", models=[model] if model else [])
        return ZeroShot(spec, rubric, apply)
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
