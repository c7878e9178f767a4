"""Rows to show beside a figure."""

from dataclasses import replace

import numpy as np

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
    pairs = zip(_quotes(corpus, corpus.labels.row[labels]), names, strict=True)
    return [Example(text, label, None) for text, label in pairs]


def quoted_rows(corpus: Corpus, rows: np.ndarray, suggested: str | None = None) -> list[Example]:
    pairs = zip(_quotes(corpus, rows), corpus.some_texts(rows)["label"], strict=True)
    return [Example(text, label, suggested) for text, label in pairs]


def _quotes(corpus: Corpus, rows: np.ndarray) -> list[str]:
    return [*map(shortened, mask(corpus.to_quote(rows, _CHARS)))]


def shortened(text: str) -> str:
    text = " ".join(text[: 10 * _CHARS].split())
    return text if len(text) <= _CHARS else text[: _CHARS - 1] + "…"
