"""The local judge: fitted once to the corpus's texts, then run and stored a block at a time."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self
from uuid import uuid4

import numpy as np
import pandas as pd

from casekit.analysis.answers import Answers
from casekit.corpus.config import Names
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import digest, keys_of, uniform
from casekit.corpus.rubric import Rubric
from casekit.errors import InputError
from casekit.extras import missing_extra
from casekit.judges.local import cluster
from casekit.judges.local.embedding import ENGLISH_MODELS, MULTILINGUAL_MODELS, EmbeddingJudge, embedders
from casekit.judges.local.entailment import NLI_MODEL, EntailmentJudge
from casekit.judges.local.language import ENGLISH, language_of
from casekit.judges.local.models import Apply, Entailer
from casekit.judges.local.runner import ModelRunner
from casekit.judges.local.support import Grader, Grades, local_answers
from casekit.judges.protocol import Judge, Request, Work
from casekit.progress import log
from casekit.store.store import Store

FIT_TEXTS = 4000  # more texts barely move a class's centroid
BLOCK = 10_000
_BLOCK_CELLS = 20_000_000  # texts times classes in one stored block
_EMBEDDINGS = "meanings"  # their name in a stored block
_CACHED_OUTPUTS = 400_000  # about 300 MB of embeddings
# Raise this when a change to a local judge would make its new scores differ from stored ones.
_METHOD = {"local": 2, "nli": 1}
# Seconds for a million characters read, on the machine of docs/benchmarks.md; and the characters in 256 tokens.
_SECONDS = {"local": 40, "nli": 1000}
_CHARS_READ = 1200


@dataclass(kw_only=True)
class LocalWork(Work):
    """`left` has one row for each distinct text that the judge has not read, and `catch_alls` of those rows."""

    judge: "Local"
    left: list[int]
    catch_alls: list[int]


class Local(Judge):
    local: Literal["local", "nli"]
    models: Names = []
    role: Literal["screen"] = "screen"

    @classmethod
    def is_short_form(cls, word: str) -> bool:
        return word.lower() in _METHOD

    def settled(self, rubric: Rubric, folder: Path) -> Self:
        plain = self.local == "local" and not self.models
        return self.model_copy(update={"local": rubric.local}) if plain else self

    def describe(self) -> str:
        if self.models or self.local == "nli":
            return ", ".join(self.models or [NLI_MODEL])
        return f"{', '.join(own.name for own in ENGLISH_MODELS)}; outside English, {MULTILINGUAL_MODELS[0].name}"

    @property
    def problem(self) -> str | None:
        """Why it cannot run here, if it cannot. Only the default models do without PyTorch."""
        return missing_extra("models", self.describe()) if self.models or self.local == "nli" else None

    def grader(self, rubric: Rubric, apply: Apply, language: str = ENGLISH) -> Grader:
        if self.problem:
            raise InputError(self.problem)
        if self.local == "nli":
            return EntailmentJudge(rubric, apply, Entailer((self.models or [NLI_MODEL])[0]))
        return EmbeddingJudge(rubric, apply, embedders(self.models, language), language)

    def answers(self, corpus: Corpus, store: Store) -> Answers:
        """Until it has run, the scores of the method before this one stand in."""
        prefix = self._prefix(corpus.rubric)
        if not (fit := store.get(prefix + "fit")):
            prefix = self._prefix(corpus.rubric, method=1)
        language = str(fit["language"]) if fit and "language" in fit else ENGLISH
        answers = local_answers(self.name, *_stored(prefix, corpus, store))
        return replace(answers, language=None if language == ENGLISH else language)

    def plan(self, request: Request) -> LocalWork:
        corpus, left = request.corpus, self._unread(request.corpus, request)
        characters = corpus.rows["text"].str.len().iloc[left].clip(upper=_CHARS_READ).sum()
        aside = self._unread(corpus.catch_alls, request) if corpus.catch_alls and self.local == "local" else []
        characters *= 1 + len(aside) / max(1, len(left))
        tests = {(c.nli.premise, c.nli.hypothesis) if c.nli else c.name for c in corpus.rubric.classes}
        seconds = characters / 1e6 * _SECONDS[self.local] * (len(tests) if self.local == "nli" else 1)
        notes = [self.problem] if self.problem and (left or aside) else []
        return LocalWork(name=self.name, judge=self, left=left, catch_alls=aside, seconds=float(seconds), notes=notes)

    @classmethod
    def approve(cls, works: Sequence[LocalWork], request: Request) -> None:
        for work in works:
            if work.judge.problem and (work.left or work.catch_alls):
                raise InputError(work.judge.problem)

    def _unread(self, corpus: Corpus, request: Request) -> list[int]:
        left = _distinct(corpus)
        if not request.refit:
            left = left[~_stored(self._prefix(corpus.rubric), corpus, request.store)[1][left]]
        return left.tolist()

    @classmethod
    def run(cls, works: Sequence[LocalWork], request: Request) -> None:
        due, folder = [work for work in works if work.left or work.catch_alls], request.store.folder
        with ExitStack() as stack:
            runner, block = ModelRunner(folder), BLOCK
            if due and request.engine == "ray":
                runner, block = ModelRunner(folder, stack.enter_context(cluster.ray_engine())), cluster.BLOCK
            stack.enter_context(closing(runner))
            for work in due:
                work.judge._read(np.array(work.left, dtype=int), request, runner, block)
                work.left.clear()

    def apart(self, rubric: Rubric, texts: Sequence[str], runner: ModelRunner) -> Answers:
        """Judge `texts` with a fit to them alone, storing neither: for the training rows of one fold."""
        sample = fit_sample(pd.Series(texts), keys_of(texts))
        own = self.grader(rubric, runner, self._language(sample))
        fit = own.fit(sample)
        blocks = [own.judge(texts[start : start + BLOCK], fit) for start in range(0, len(texts), BLOCK)]
        grades = Grades(np.vstack([block.support for block in blocks]), np.concatenate([block.cut for block in blocks]))
        return local_answers(self.name, grades, np.ones(len(texts), dtype=bool))

    def _read(self, rows: np.ndarray, request: Request, runner: ModelRunner, block: int) -> None:
        """The fit is kept, so new rows change no earlier set until `refit`, or until the models themselves change."""
        corpus, store = request.corpus, request.store
        prefix, texts = self._prefix(corpus.rubric), corpus.rows["text"]
        fit, sample = store.get(prefix + "fit"), fit_sample(texts, corpus.text_keys)
        language = self._language(sample)
        own = self.grader(corpus.rubric, runner, language)
        revisions = [model.revision for model in own.models]
        if request.refit or (fit and "revisions" in fit and fit["revisions"].tolist() != revisions):
            store.delete(*store.names(prefix))
            fit, rows = None, _distinct(corpus)
        log.info("%s: reading %s texts.", self.name, f"{len(rows):,}")
        if fit is None:
            about = {"texts": len(sample), "revisions": revisions, "language": language}
            fit = own.fit(sample) | {name: np.array(value) for name, value in about.items()}
            store.put(prefix + "fit", fit)
        elif "centroids" in fit and len(sample) > 3 * fit["texts"]:
            log.info("%s was fitted when the corpus had %s texts; --refit uses today's.", self.name, fit["texts"])
        block = min(block, _BLOCK_CELLS // len(corpus.rubric.classes))
        due = [(corpus, rows)]
        if corpus.catch_alls and self.local == "local":  # for `taxonomy`; they have no part in the fit
            due.append((corpus.catch_alls, np.array(self._unread(corpus.catch_alls, request), dtype=int)))
        for source, unread in due:
            for start in range(0, len(unread), block):
                part = unread[start : start + block]
                grades = own.judge(source.rows["text"].iloc[part].tolist(), fit)._asdict()
                grades[_EMBEDDINGS] = grades.pop("embeddings")
                arrays = {name: values for name, values in grades.items() if values is not None}
                store.put(f"{prefix}scores/{uuid4().hex}", arrays | {"keys": source.text_keys[part]})
                runner.trim(_CACHED_OUTPUTS)

    def _language(self, sample: Sequence[str]) -> str:
        """It matters only where casekit chooses the models."""
        return language_of(sample) if self.local == "local" and not self.models else ENGLISH

    def _prefix(self, rubric: Rubric, method: int | None = None) -> str:
        classes = rubric.model_dump_json(include={"classes"}, exclude_defaults=True)
        models = self.models or ([NLI_MODEL] if self.local == "nli" else [own.name for own in ENGLISH_MODELS])
        return f"local/{digest(f'{method or _METHOD[self.local]} {self.local} {models} {classes}')}/"


def fit_sample(texts: pd.Series, keys: np.ndarray) -> list[str]:
    """A seeded sample of the distinct texts, the same in whatever order they come."""
    distinct, first = np.unique(keys, return_index=True)
    return texts.iloc[first[np.argsort(uniform(distinct, "fit", 0))[:FIT_TEXTS]]].tolist()


def _distinct(corpus: Corpus) -> np.ndarray:
    return np.unique(corpus.text_keys, return_index=True)[1]


def _stored(prefix: str, corpus: Corpus, store: Store) -> tuple[Grades, np.ndarray]:
    """Every row's grades, and which rows have any."""
    support = np.zeros((len(corpus), len(corpus.rubric.classes)), dtype=np.float16)
    (cut, asked), embeddings = np.zeros((2, len(corpus)), dtype=bool), None
    order = np.argsort(corpus.text_keys)
    in_order = corpus.text_keys[order]
    for block in filter(None, map(store.get, store.names(prefix + "scores/"))):
        if "judged" in block:  # format 1 kept the flag in the matrix's last column
            block |= {"support": block["judged"][:, :-1], "cut": block["judged"][:, -1] > 0}
        # Each of the block's texts may be on several rows, which are next to each other in key order.
        first, end = (np.searchsorted(in_order, block["keys"], side) for side in ("left", "right"))
        at = np.repeat(np.arange(len(first)), end - first)
        rows = order[first[at] + np.arange(len(at)) - np.searchsorted(at, at)]
        support[rows], cut[rows], asked[rows] = block["support"][at], block["cut"][at], True
        if _EMBEDDINGS in block:
            embeddings = (
                np.zeros((len(corpus), block[_EMBEDDINGS].shape[1]), np.int8) if embeddings is None else embeddings
            )
            embeddings[rows] = block[_EMBEDDINGS][at]
    return Grades(support, cut, embeddings), asked
