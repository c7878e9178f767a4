"""Rows to show beside a figure."""

from dataclasses import dataclass

import numpy as np

from casekit.corpus.masking import mask
from casekit.results.evidence import Evidence

_CHARS = 200


@dataclass(frozen=True)
class Example:
    """The start of a row's masked text, with its recorded label and the best other class."""

    text: str
    label: str
    suggested: str | None


def examples(evidence: Evidence, rows: np.ndarray) -> list[Example]:
    corpus = evidence.corpus
    if not len(rows):
        return []
    names, texts = corpus.rubric.names, mask(corpus.rows["text"].iloc[rows])
    return [
        Example(shortened(text), names[label], names[other] if other >= 0 else None)
        for text, label, other in zip(texts, corpus.labels[rows], evidence.suggestions(rows), strict=True)
    ]


def shortened(text: str) -> str:
    text = " ".join(text[: 10 * _CHARS].split())
    return text if len(text) <= _CHARS else text[: _CHARS - 1] + "…"
