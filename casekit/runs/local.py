"""Getting a local judge through a corpus: fit once, then judge and store a block of texts at a time."""

from collections.abc import Sequence
from uuid import uuid4

import numpy as np
import pandas as pd

from casekit.corpus.config import Local
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import digest, keys_of, uniform
from casekit.corpus.rubric import Rubric
from casekit.judges.answers import Answers
from casekit.judges.local import local_answers, local_judge, model_names
from casekit.progress import log
from casekit.runs.inference import Inference
from casekit.runs.store import Store

FIT_TEXTS = 4000
BLOCK = 10_000
_CACHED_OUTPUTS = 400_000
# Raise this when a change to a local judge would make its new scores differ from stored ones.
_METHOD = 1
# Seconds for a million characters read, on the machine of docs/benchmarks.md.
_SECONDS = {"local": 80, "local-thorough": 2200, "nli": 1000}


def _prefix(spec: Local, rubric: Rubric) -> str:
    classes = rubric.model_dump_json(include={"classes"}, exclude_defaults=True)
    return f"local/{digest(f'{_METHOD} {spec.local} {model_names(spec)} {classes}')}/"


def fit_sample(texts: pd.Series, keys: np.ndarray) -> list[str]:
    """A seeded sample of the distinct texts, the same in whatever order they come."""
    distinct, first = np.unique(keys, return_index=True)
    return texts.iloc[first[np.argsort(uniform(distinct, "fit", 0))[:FIT_TEXTS]]].tolist()


def stored_answers(spec: Local, corpus: Corpus, store: Store) -> Answers:
    classes = len(corpus.rubric.classes)
    judged = np.zeros((len(corpus), classes + 1), dtype=np.float16)
    asked = np.zeros(len(corpus), dtype=bool)
    if names := store.names(_prefix(spec, corpus.rubric) + "scores/"):
        of_row, keys = pd.factorize(corpus.text_keys)
        index = pd.Index(keys)
        for block in filter(None, map(store.get, names)):
            at = index.get_indexer(block["keys"])
            judged[at[at >= 0]], asked[at[at >= 0]] = block["judged"][at >= 0], True
        judged, asked = judged[of_row], asked[of_row]
    return local_answers(spec.name, judged, asked)


def texts_left(spec: Local, corpus: Corpus, store: Store) -> np.ndarray:
    """One row for each distinct text that the judge has not read."""
    first = np.unique(corpus.text_keys, return_index=True)[1]
    return first[~stored_answers(spec, corpus, store).asked[first]]


def expected_seconds(spec: Local, corpus: Corpus, rows: np.ndarray) -> float:
    characters = corpus.rows["text"].str.len().iloc[rows].clip(upper=1200).sum()
    tests = {(c.nli.premise, c.nli.hypothesis) if c.nli else c.name for c in corpus.rubric.classes}
    return float(characters / 1e6 * _SECONDS[spec.local] * (len(tests) if spec.local == "nli" else 1))


def run_local(
    spec: Local, corpus: Corpus, store: Store, inference: Inference, refit: bool = False, block: int = BLOCK
) -> None:
    """Judge what is not yet judged. The fit is kept, so new rows change no earlier verdict until `refit`."""
    prefix = _prefix(spec, corpus.rubric)
    if refit:
        store.delete(*store.names(prefix))
    rows = texts_left(spec, corpus, store)
    if not len(rows):
        return
    log.info("%s: reading %s texts.", spec.name, f"{len(rows):,}")
    judge, texts = local_judge(spec, corpus.rubric, inference), corpus.rows["text"]
    fit = store.get(prefix + "fit")
    sample = fit_sample(texts, corpus.text_keys)
    if fit is None:
        fit = judge.fit(sample) | {"texts": np.array(len(sample))}
        store.put(prefix + "fit", fit)
    elif len(fit) > 1 and len(sample) > 3 * fit["texts"]:
        log.info("%s was fitted when the corpus had %s texts; --refit uses today's.", spec.name, fit["texts"])
    block = min(block, 20_000_000 // len(corpus.rubric.classes))
    for start in range(0, len(rows), block):
        part = rows[start : start + block]
        judged = judge.judge(texts.iloc[part].tolist(), fit)
        store.put(f"{prefix}scores/{uuid4().hex}", {"keys": corpus.text_keys[part], "judged": judged})
        inference.trim(_CACHED_OUTPUTS)


def judge_apart(spec: Local, rubric: Rubric, texts: Sequence[str], inference: Inference) -> Answers:
    """Judge `texts` with a fit to them alone, storing neither: for the training rows of one fold."""
    judge = local_judge(spec, rubric, inference)
    fit = judge.fit(fit_sample(pd.Series(texts), keys_of(texts)))
    judged = np.vstack([judge.judge(texts[start : start + BLOCK], fit) for start in range(0, len(texts), BLOCK)])
    return local_answers(spec.name, judged, np.ones(len(texts), dtype=bool))
