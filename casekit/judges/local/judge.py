"""The local judge: fitted once to the corpus's texts, then run and stored a block at a time."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self
from uuid import uuid4

import numpy as np
import pandas as pd

from casekit.corpus.config import Names
from casekit.corpus.corpus import Corpus, Status
from casekit.corpus.keys import digest, keys_of, uniform
from casekit.corpus.rubric import Rubric
from casekit.errors import IncompleteError, InputError, counted
from casekit.extras import missing_extra
from casekit.judges.local.embedding import (
    BOTH_MODELS_UP_TO,
    ENGLISH,
    ENGLISH_MODELS,
    MULTILINGUAL_MODELS,
    EmbeddingJudge,
    embedders,
    language_of,
)
from casekit.judges.local.entailment import NLI_MODEL, EntailmentJudge
from casekit.judges.local.models import Apply, Entailer
from casekit.judges.local.runner import ModelRunner
from casekit.judges.local.support import Grader, Grades, local_answers
from casekit.judges.protocol import Judge, Request, Work
from casekit.progress import log
from casekit.shell import hint
from casekit.stats.answers import Answers
from casekit.store.arrays import Arrays
from casekit.store.store import Store

FIT_TEXTS = 4000  # more texts barely move a class's centroid
BLOCK = 10_000
_BLOCK_CELLS = 20_000_000  # texts times classes in one stored block
_EMBEDDINGS = "meanings"  # their name in a stored block
_CACHED_OUTPUTS = 400_000  # about 300 MB of embeddings
# Raise this when a change to a local judge would make its new scores differ from stored ones.
_METHOD = {"local": 2, "nli": 1}
# Seconds for a million characters read, on the machine of docs/benchmarks.md; and the characters in 256 tokens.
_SECONDS = {"local": 25, "nli": 1000}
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
        first, second = (model.name for model in ENGLISH_MODELS)
        return (
            f"{first} and, up to {BOTH_MODELS_UP_TO} classes, {second}; outside English, {MULTILINGUAL_MODELS[0].name}"
        )

    @property
    def problem(self) -> str | None:
        """Why it cannot run here, if it cannot. Only the default models do without PyTorch."""
        return missing_extra("models", self.describe()) if self.models or self.local == "nli" else None

    def grader(self, rubric: Rubric, apply: Apply, language: str = ENGLISH) -> Grader:
        if self.problem:
            raise InputError(self.problem)
        if self.local == "nli":
            return EntailmentJudge(rubric, apply, Entailer((self.models or [NLI_MODEL])[0]))
        models = embedders(self.models, language, len(rubric.classes))
        return EmbeddingJudge(rubric, apply, models, language, spares_second=models == ENGLISH_MODELS)

    def answers(self, corpus: Corpus, store: Store) -> Answers:
        return local_answers(self.name, *_stored(self.prefix(corpus), corpus, store))

    def plan(self, request: Request) -> LocalWork:
        corpus = request.corpus
        left, catch_alls = self._unread(request, request.refit)
        characters = corpus.gists.str.len().iloc[left].clip(upper=_CHARS_READ).sum()
        characters *= 1 + len(catch_alls) / max(1, len(left))
        tests = {(c.nli.premise, c.nli.hypothesis) if c.nli else c.name for c in corpus.rubric.classes}
        seconds = float(characters / 1e6 * _SECONDS[self.local] * (len(tests) if self.local == "nli" else 1))
        work = LocalWork(name=self.name, judge=self, left=left, catch_alls=catch_alls, seconds=seconds)
        problem = self.problem or (missing_extra("ray", "--engine ray") if request.engine == "ray" else None)
        return replace(work, missing_extra=True, notes=[problem]) if problem and (left or catch_alls) else work

    @classmethod
    def approve(cls, works: Sequence[LocalWork], request: Request) -> None:
        for work in works:
            if work.missing_extra:
                raise InputError(work.notes[0])

    def _unread(self, request: Request, refit: bool) -> tuple[list[int], list[int]]:
        """One row for each distinct text that it has not read: of the audited rows, and of the catch-alls."""
        corpus = request.corpus
        rows = np.unique(corpus.gist_keys, return_index=True)[1]
        prefix = self.prefix(corpus)
        if not refit and request.store.names(prefix + "fit"):  # scores without their fit only stand in
            rows = rows[~_stored(prefix, corpus, request.store)[1][rows]]
        excluded = (corpus.status[rows] != Status.AUDITED) & bool(len(corpus))  # or else it has no others to read
        return rows[~excluded].tolist(), rows[excluded].tolist() if self.local == "local" else []

    @classmethod
    def run(cls, works: Sequence[LocalWork], request: Request) -> None:
        due = [work for work in works if work.left or work.catch_alls]
        folder = request.store.folder
        with ExitStack() as stack:
            runner = ModelRunner(folder)
            block = BLOCK
            if due and request.engine == "ray":
                from casekit.judges.local import cluster

                runner = ModelRunner(folder, stack.enter_context(cluster.ray_engine()))
                block = cluster.BLOCK
            stack.enter_context(closing(runner))
            for work in due:
                work.judge._read(request, runner, block)
                work.left.clear()

    def apart(self, rubric: Rubric, texts: Sequence[str], runner: ModelRunner) -> Answers:
        """Judge `texts` with a fit to them alone, storing neither: for the training rows of one fold."""
        sample = fit_sample(pd.Series(texts), keys_of(texts))
        grader = self.grader(rubric, runner, self._language(sample))
        fit = grader.fit(sample)
        blocks = [grader.judge(texts[start : start + BLOCK], fit) for start in range(0, len(texts), BLOCK)]
        grades = Grades(np.vstack([block.support for block in blocks]), np.concatenate([block.cut for block in blocks]))
        return local_answers(self.name, grades, np.ones(len(texts), dtype=bool))

    def reader(self, corpus: Corpus, store: Store) -> Callable[[Sequence[str]], Answers]:
        """It judges texts from outside the corpus with the stored fit, and keeps nothing of them."""
        runner = ModelRunner(store.folder, keeps=False)
        grader = self.grader(corpus.rubric, runner, self._language(_sample_of(corpus)))
        fit = store.get(self.prefix(corpus) + "fit")
        if not fit or not _is_fit_of(grader, fit):
            raise IncompleteError(f"{self.name} read the corpus with other models. Run {hint('judge', '--refit')}.")

        def read(texts: Sequence[str]) -> Answers:
            with closing(runner):
                return local_answers(self.name, grader.judge(texts, fit), np.ones(len(texts), dtype=bool))

        return read

    def _read(self, request: Request, runner: ModelRunner, block: int) -> None:
        corpus = request.corpus
        prefix = self.prefix(corpus)
        sample = _sample_of(corpus)
        language = self._language(sample)
        grader = self.grader(corpus.rubric, runner, language)
        # The fit is kept, so new rows change no earlier set until `refit`, or until the models themselves change.
        fit = request.store.get(prefix + "fit")
        if request.refit or not fit or not _is_fit_of(grader, fit):
            request.store.delete(*request.store.names(prefix))
            fit = None
        left, catch_alls = self._unread(request, refit=False)
        how = "" if language == ENGLISH else ", with a multilingual model"
        log.info("%s: reading %s%s.", self.name, counted(len(left), "text"), how)
        if fit is None:
            about = {"texts": len(sample), "revisions": _revisions(grader)}
            fit = grader.fit(sample) | {name: np.array(value) for name, value in about.items()}
            request.store.put(prefix + "fit", fit)
        elif "centroids" in fit and len(sample) > 3 * fit["texts"]:
            log.info("%s was fitted when the corpus had %s texts; --refit uses today's.", self.name, fit["texts"])

        unread = left + catch_alls
        block = block_size(corpus.rubric, block)
        for start in range(0, len(unread), block):
            rows = unread[start : start + block]
            support, cut, embeddings = grader.judge(corpus.gists.iloc[rows].tolist(), fit)
            arrays = {"keys": corpus.gist_keys[rows], "support": support, "cut": cut}
            arrays |= {} if embeddings is None else {_EMBEDDINGS: embeddings}
            request.store.put(f"{prefix}scores/{uuid4().hex}", arrays)
            runner.trim(_CACHED_OUTPUTS)

    def matcher(self, corpus: Corpus, apply: Apply, names: Sequence[str]) -> EmbeddingJudge:
        """With the models that will read this corpus, unless only its classes or these `names` are foreign."""
        if self.problem:
            raise InputError(self.problem)
        language = self._language(_sample_of(corpus))
        for few_words in ([item.gloss for item in corpus.rubric.classes], names):  # too few to tell a mix by
            if language == ENGLISH and not (theirs := self._language(few_words)).startswith(ENGLISH):
                language = f"{ENGLISH}+{theirs}"
        return EmbeddingJudge(
            corpus.rubric, apply, embedders(self.models, language, len(corpus.rubric.classes)), language
        )

    def _language(self, sample: Sequence[str]) -> str:
        """It matters only where casekit chooses the models."""
        return language_of(sample) if self.local == "local" and not self.models else ENGLISH

    def prefix(self, corpus: Corpus, method: int | None = None) -> str:
        """Where its fit and scores are stored. A fit to texts that held a template is no good for them without it."""
        classes = corpus.rubric.model_dump_json(include={"classes"}, exclude_defaults=True)
        classes += corpus.gist_strip.model_dump_json() if corpus.gist_strip else ""
        models = self.models or ([NLI_MODEL] if self.local == "nli" else [model.name for model in ENGLISH_MODELS])
        return f"local/{digest(f'{method or _METHOD[self.local]} {self.local} {models} {classes}')}/"


def block_size(rubric: Rubric, most: int = BLOCK) -> int:
    """How many texts to read at once."""
    return min(most, _BLOCK_CELLS // len(rubric.classes))


def _sample_of(corpus: Corpus) -> list[str]:
    """Of the rows that need a class, only those of splits have a part in the fit, unless there are no others."""
    has_a_class = np.isin(corpus.status, [Status.AUDITED, Status.SPLIT])
    fitted = np.flatnonzero(has_a_class) if corpus.candidates.nnz else slice(len(corpus) or None)
    return fit_sample(corpus.gists.iloc[fitted], corpus.gist_keys[fitted])


def fit_sample(texts: pd.Series, keys: np.ndarray) -> list[str]:
    """A seeded sample of the distinct texts, the same in whatever order they come."""
    distinct, first = np.unique(keys, return_index=True)
    return texts.iloc[first[np.argsort(uniform(distinct, "fit", 0))[:FIT_TEXTS]]].tolist()


def _is_fit_of(grader: Grader, fit: Arrays) -> bool:
    """The first fits noted no revisions. They have a weight for each model, and one for spelling."""
    if "revisions" in fit:
        return bool(fit["revisions"].tolist() == _revisions(grader))
    return "match_weights" not in fit or len(fit["match_weights"]) == len(grader.models) + 1


def _revisions(grader: Grader) -> list[str]:
    return [model.revision for model in grader.models]


def _stored(prefix: str, corpus: Corpus, store: Store) -> tuple[Grades, np.ndarray]:
    """The grades of each of `corpus.texts`, and which have any."""
    count = len(corpus.texts)
    embeddings = None
    support = np.zeros((count, len(corpus.rubric.classes)), dtype=np.float16)
    cut, asked = np.zeros((2, count), dtype=bool)
    order = np.argsort(corpus.gist_keys)
    in_order = corpus.gist_keys[order]
    for block in filter(None, map(store.get, store.names(prefix + "scores/"))):
        # Each of the block's texts may be on several rows, which are next to each other in key order.
        first, end = (np.searchsorted(in_order, block["keys"], side) for side in ("left", "right"))
        in_block = np.repeat(np.arange(len(first)), end - first)
        rows = order[first[in_block] + np.arange(len(in_block)) - np.searchsorted(in_block, in_block)]
        support[rows] = block["support"][in_block]
        cut[rows] = block["cut"][in_block]
        asked[rows] = True
        if _EMBEDDINGS in block:
            if embeddings is None:
                embeddings = np.zeros((count, block[_EMBEDDINGS].shape[1]), np.int8)
            embeddings[rows] = block[_EMBEDDINGS][in_block]
    return Grades(support, cut, embeddings), asked
