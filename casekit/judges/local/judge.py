"""The local judge: fitted once to the corpus's texts, then run and stored a block at a time."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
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
from casekit.judges.local import cluster
from casekit.judges.local.graders import MODELS, Grader, grader, local_answers
from casekit.judges.local.inference import Inference
from casekit.judges.local.models import Apply, Reading
from casekit.judges.protocol import Judge, Request, Work
from casekit.progress import log
from casekit.store.store import Arrays, Store

FIT_TEXTS = 4000  # more texts barely move a class's centroid
BLOCK = 10_000
_BLOCK_CELLS = 20_000_000  # texts times classes in one stored block
_CACHED_OUTPUTS = 400_000  # about 300 MB of embeddings
# Raise this when a change to a local judge would make its new scores differ from stored ones.
_METHOD = 1
# Seconds for a million characters read, on the machine of docs/benchmarks.md; and the characters in 256 tokens.
_SECONDS = {"local": 80, "local-thorough": 2200, "nli": 1000}
_CHARS_READ = 1200


@dataclass(kw_only=True)
class LocalWork(Work):
    """`left` has one row for each distinct text that the judge has not read."""

    judge: "Local"
    left: list[int]


class Local(Judge):
    local: Literal["local", "local-thorough", "nli"]
    models: Names = []
    role: Literal["screen"] = "screen"

    @classmethod
    def is_short_form(cls, word: str) -> bool:
        return word.lower() in MODELS

    def settled(self, rubric: Rubric, folder: Path) -> Self:
        plain = self.local == "local" and not self.models
        return self.model_copy(update={"local": rubric.local}) if plain else self

    @property
    def model_names(self) -> list[str]:
        return self.models or MODELS[self.local]

    def describe(self) -> str:
        return ", ".join(self.model_names)

    def grader(self, rubric: Rubric, apply: Apply) -> Grader:
        return grader(self.local, self.model_names, rubric, apply)

    def answers(self, corpus: Corpus, store: Store) -> Answers:
        of_row, keys = pd.factorize(corpus.text_keys)
        support = np.zeros((len(keys), len(corpus.rubric.classes)), dtype=np.float16)
        cut, asked = np.zeros((2, len(keys)), dtype=bool)
        index = pd.Index(keys)
        for block in filter(None, map(store.get, store.names(self._prefix(corpus.rubric) + "scores/"))):
            at, stored = index.get_indexer(block["keys"]), _reading(block)
            ours = at >= 0
            support[at[ours]], cut[at[ours]], asked[at[ours]] = stored.values[ours], stored.cut[ours], True
        return local_answers(self.name, Reading(support[of_row], cut[of_row]), asked[of_row])

    def plan(self, request: Request) -> LocalWork:
        corpus = request.corpus
        left = _distinct(corpus)
        if not request.refit:
            left = left[~self.answers(corpus, request.store).asked[left]]
        characters = corpus.rows["text"].str.len().iloc[left].clip(upper=_CHARS_READ).sum()
        tests = {(c.nli.premise, c.nli.hypothesis) if c.nli else c.name for c in corpus.rubric.classes}
        seconds = characters / 1e6 * _SECONDS[self.local] * (len(tests) if self.local == "nli" else 1)
        return LocalWork(name=self.name, judge=self, left=left.tolist(), seconds=float(seconds))

    @classmethod
    def run(cls, works: Sequence[LocalWork], request: Request) -> None:
        due, folder = [work for work in works if work.left], request.store.folder
        with ExitStack() as stack:
            inference, block = Inference(folder), BLOCK
            if due and request.engine == "ray":
                inference, block = Inference(folder, stack.enter_context(cluster.ray_engine())), cluster.BLOCK
            stack.enter_context(closing(inference))
            for work in due:
                work.judge._read(np.array(work.left), request, inference, block)
                work.left.clear()

    def apart(self, rubric: Rubric, texts: Sequence[str], inference: Inference) -> Answers:
        """Judge `texts` with a fit to them alone, storing neither: for the training rows of one fold."""
        own = self.grader(rubric, inference)
        fit = own.fit(fit_sample(pd.Series(texts), keys_of(texts)))
        blocks = [own.judge(texts[start : start + BLOCK], fit) for start in range(0, len(texts), BLOCK)]
        judged = Reading(*map(np.concatenate, zip(*blocks, strict=True)))
        return local_answers(self.name, judged, np.ones(len(texts), dtype=bool))

    def _read(self, rows: np.ndarray, request: Request, inference: Inference, block: int) -> None:
        """The fit is kept, so new rows change no earlier set until `refit`, or until the models themselves change."""
        corpus, store = request.corpus, request.store
        prefix, own, texts = self._prefix(corpus.rubric), self.grader(corpus.rubric, inference), corpus.rows["text"]
        revisions = [model.revision for model in own.models]
        fit, sample = store.get(prefix + "fit"), fit_sample(texts, corpus.text_keys)
        if request.refit or (fit and "revisions" in fit and fit["revisions"].tolist() != revisions):
            store.delete(*store.names(prefix))
            fit, rows = None, _distinct(corpus)
        log.info("%s: reading %s texts.", self.name, f"{len(rows):,}")
        if fit is None:
            fit = own.fit(sample) | {"texts": np.array(len(sample)), "revisions": np.array(revisions)}
            store.put(prefix + "fit", fit)
        elif "centroids" in fit and len(sample) > 3 * fit["texts"]:
            log.info("%s was fitted when the corpus had %s texts; --refit uses today's.", self.name, fit["texts"])
        block = min(block, _BLOCK_CELLS // len(corpus.rubric.classes))
        for start in range(0, len(rows), block):
            part = rows[start : start + block]
            support, cut = own.judge(texts.iloc[part].tolist(), fit)
            store.put(f"{prefix}scores/{uuid4().hex}", {"keys": corpus.text_keys[part], "support": support, "cut": cut})
            inference.trim(_CACHED_OUTPUTS)

    def _prefix(self, rubric: Rubric) -> str:
        classes = rubric.model_dump_json(include={"classes"}, exclude_defaults=True)
        return f"local/{digest(f'{_METHOD} {self.local} {self.model_names} {classes}')}/"


def fit_sample(texts: pd.Series, keys: np.ndarray) -> list[str]:
    """A seeded sample of the distinct texts, the same in whatever order they come."""
    distinct, first = np.unique(keys, return_index=True)
    return texts.iloc[first[np.argsort(uniform(distinct, "fit", 0))[:FIT_TEXTS]]].tolist()


def _distinct(corpus: Corpus) -> np.ndarray:
    return np.unique(corpus.text_keys, return_index=True)[1]


def _reading(block: Arrays) -> Reading:
    if "judged" in block:  # format 1 kept the flag in the matrix's last column
        return Reading(block["judged"][:, :-1], block["judged"][:, -1] > 0)
    return Reading(block["support"], block["cut"])
