"""The judges that run in process. They see texts and the rubric, and grade their support for every class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from string import Formatter
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit, logit

from casekit.analysis.answers import Answers
from casekit.corpus.rubric import Inference, Rubric
from casekit.corpus.text import split_parts
from casekit.errors import InputError, quoted
from casekit.judges.local import matching
from casekit.judges.local.matching import Fit
from casekit.judges.local.models import OUTCOMES, Apply, Embedder, Entailer, Model, Reading

# A class is accepted at this support or more, rejected under 1 minus it, and unsure between.
ACCEPT = 0.65

MODELS = {
    "local": ["sentence-transformers/all-MiniLM-L6-v2", "intfloat/e5-small-v2"],
    "local-thorough": ["intfloat/e5-small-v2", "intfloat/e5-base-v2", "sentence-transformers/all-mpnet-base-v2"],
    "nli": ["facebook/bart-large-mnli"],
}
_ZERO_SHOT = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"

# In units of the scores' spread: a class this close to the best is accepted, and one this far behind rejected.
# Chosen so that sets are about as large as the five vendors' on Honolulu.
_ACCEPT_GAP, _REJECT_GAP = 0.55, 1.6
# The second opinion: how many top classes it looks at, where the best two are within what gap, how much its
# log-probabilities count, and how much of the first opinion gives way to it.
_CANDIDATES = 4
_TORN = 2.5
_SECOND_OPINION = 0.15
_FIRST_YIELDS = 0.2
_ROWS = 2000  # texts scored at once, which bounds the memory


class Grader(Protocol):
    @property
    def models(self) -> Sequence[Model]: ...

    def fit(self, texts: Sequence[str]) -> Fit:
        """Adapt to a sample of the corpus's texts."""

    def judge(self, texts: Sequence[str], fit: Fit) -> Reading:
        """Each text's support for each class, from 0 to 1."""


def grader(preset: str, models: Sequence[str], rubric: Rubric, apply: Apply) -> Grader:
    if preset == "nli":
        return EntailmentJudge(rubric, apply, Entailer(models[0]))
    second = Entailer(_ZERO_SHOT) if preset == "local-thorough" else None
    return EmbeddingJudge(rubric, apply, [Embedder(name) for name in models], second)


@dataclass
class EmbeddingJudge:
    """Matches texts to class descriptions. `second` reconsiders the top classes where they are close."""

    rubric: Rubric
    apply: Apply
    embedders: list[Embedder]
    second: Entailer | None

    @property
    def models(self) -> Sequence[Model]:
        return self.embedders

    @cached_property
    def _anchors(self) -> tuple[list[np.ndarray], np.ndarray]:
        each = [matching.phrases(item) for item in self.rubric.classes]
        read = self._read([phrase for phrases in each for phrase in phrases])
        return _vectors(read), np.cumsum([0, *map(len, each)])[:-1]

    def _read(self, texts: Sequence[str]) -> list[Reading]:
        return [self.apply(embedder, texts) for embedder in self.embedders]

    def fit(self, texts: Sequence[str]) -> Fit:
        return matching.fit_scores(_vectors(self._read(texts)), *self._anchors)

    def judge(self, texts: Sequence[str], fit: Fit) -> Reading:
        read = self._read(texts)
        pieces = (_vectors(read, slice(i, i + _ROWS)) for i in range(0, len(texts), _ROWS))
        scores = np.vstack([matching.scores(piece, *self._anchors, fit).astype(np.float32) for piece in pieces])
        if self.second:
            self._reconsider(texts, scores, self.second)
        return Reading(_support(scores, _ACCEPT_GAP, _REJECT_GAP), np.any([own.cut for own in read], axis=0))

    def _reconsider(self, texts: Sequence[str], scores: np.ndarray, model: Entailer) -> None:
        ranked = np.argsort(-scores, axis=1, kind="stable")[:, :_CANDIDATES]
        top = np.take_along_axis(scores, ranked, axis=1)
        rows = np.flatnonzero(top[:, 0] - top[:, 1] < _TORN)
        if not len(rows):
            return
        # The name alone and the full description err in different ways, so both are asked.
        topics = [(item.words, item.gloss) for item in self.rubric.classes]
        pairs = [(texts[i], f"This text is about {t}.") for i in rows.tolist() for k in ranked[i] for t in topics[k]]
        # Log-probabilities, not odds: two classes that are both entailed stay level.
        entailed = self.apply(model, pairs).values[:, 0].astype(np.float32).reshape(len(rows), -1, 2).mean(2)
        change = _SECOND_OPINION * entailed - _FIRST_YIELDS * top[rows]
        scores[rows[:, None], ranked[rows]] += change - change.mean(1, keepdims=True)


@dataclass
class EntailmentJudge:
    """Tests each class's `nli` inference; without one, that the text is about the class."""

    rubric: Rubric
    apply: Apply
    model: Entailer

    @property
    def models(self) -> Sequence[Model]:
        return [self.model]

    def fit(self, texts: Sequence[str]) -> Fit:
        return {}

    def judge(self, texts: Sequence[str], fit: Fit) -> Reading:
        tests = [
            item.nli or Inference(hypothesis=f"This text is about {item.words}.".replace("{", "{{").replace("}", "}}"))
            for item in self.rubric.classes
        ]
        positions: dict[tuple[str, str], int] = {}
        try:
            templates = [template for test in tests for template in (test.premise, test.hypothesis)]
            names = sorted({part[1] for template in templates for part in Formatter().parse(template) if part[1]})
            pairs = [
                positions.setdefault(
                    (test.premise.format_map(parts), test.hypothesis.format_map(parts)), len(positions)
                )
                for parts in ({"text": text} | split_parts(text, names) for text in texts)
                for test in tests
            ]
        except (KeyError, ValueError, AttributeError, IndexError) as error:
            raise InputError(
                f"The rubric's `nli` templates need {quoted(error.args[0])}, which a text does not have. "
                "They can use {text} and, in braces, the columns listed under columns.text."
            ) from None
        read, pair_of = self.apply(self.model, list(positions)), np.reshape(pairs, (len(texts), -1))
        scores = read.values[pair_of].astype(np.float32)[
            :, np.arange(len(tests)), [OUTCOMES.index(test.outcome) for test in tests]
        ]
        # Accept a class that is a third as likely as the best; reject one under a tenth.
        return Reading(_support(scores, accept=np.log(3), reject=np.log(10)), read.cut[pair_of].any(1))


def local_answers(
    name: str, judged: Reading, asked: np.ndarray, accept: float = ACCEPT, reject: float = 1 - ACCEPT
) -> Answers:
    """Answers from the rows that `judge` gave; rows not `asked` hold zeros."""
    support = judged.values

    def at_least(level: float) -> csr_array:
        starts = range(0, len(support), 10 * _ROWS)
        return vstack([csr_array(support[i : i + 10 * _ROWS] >= level, dtype=np.int32) for i in starts])

    sure = at_least(accept)
    return Answers(name, "local", asked.astype(np.int8), sure, at_least(reject) - sure, support, judged.cut, "screen")


def _vectors(read: Sequence[Reading], rows: slice = slice(None)) -> list[np.ndarray]:
    return [own.values[rows].astype(np.float32) for own in read]


def _support(scores: np.ndarray, accept: float, reject: float) -> np.ndarray:
    """A logistic curve in each class's gap to the best other class, through the two thresholds."""
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T[:, :, None]
    gap = np.where(scores == best, second, best) - scores
    return expit(logit(ACCEPT) * (accept + reject - 2 * gap) / (reject - accept)).astype(np.float16)
