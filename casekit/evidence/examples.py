"""Rows to show beside a figure."""

from dataclasses import replace

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.masking import mask
from casekit.display import Example
from casekit.evidence.evidence import Evidence

_CHARS = 200


def examples(evidence: Evidence, labels: np.ndarray) -> list[Example]:
    """With each label's own suggestion."""
    if not len(labels):
        return []
    names = evidence.corpus.rubric.names
    return [
        replace(example, suggested=names[other] if other >= 0 else None)
        for example, other in zip(
            quoted_labels(evidence.corpus, labels), evidence.shown.suggestions(labels), strict=True
        )
    ]


def quoted_labels(corpus: Corpus, labels: np.ndarray) -> list[Example]:
    names = [corpus.rubric.names[k] for k in corpus.labels.code[labels]]
    return quoted(corpus.some_texts(corpus.labels.row[labels]).assign(label=names))


def quoted_rows(corpus: Corpus, rows: np.ndarray, suggested: str | None = None) -> list[Example]:
    return quoted(corpus.some_texts(rows), suggested)


def quoted(table: pd.DataFrame, suggested: str | None = None) -> list[Example]:
    """A text that is too long to show is quoted by its gist, or else every example could be the same template."""
    texts = table["text"].mask(table["text"].str.len() > _CHARS, table.get("gist", table["text"]))
    pairs = zip(mask(texts), table["label"], strict=True)
    return [Example(shortened(text), label, suggested) for text, label in pairs]


def shortened(text: str) -> str:
    text = " ".join(text[: 10 * _CHARS].split())
    return text if len(text) <= _CHARS else text[: _CHARS - 1] + "…"
