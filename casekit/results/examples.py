"""Rows to show beside a figure."""

from dataclasses import dataclass, replace

import numpy as np

from casekit.corpus.corpus import Corpus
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
    """With each row's own suggestion."""
    if not len(rows):
        return []
    names = evidence.corpus.rubric.names
    return [
        replace(example, suggested=names[other] if other >= 0 else None)
        for example, other in zip(quoted_rows(evidence.corpus, rows), evidence.suggestions(rows), strict=True)
    ]


def quoted_rows(corpus: Corpus, rows: np.ndarray, suggested: str | None = None) -> list[Example]:
    shown = corpus.rows.iloc[rows]
    return [
        Example(shortened(text), label, suggested)
        for text, label in zip(mask(shown["text"]), shown["label"], strict=True)
    ]


def shortened(text: str) -> str:
    text = " ".join(text[: 10 * _CHARS].split())
    return text if len(text) <= _CHARS else text[: _CHARS - 1] + "…"
