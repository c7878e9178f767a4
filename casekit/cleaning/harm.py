"""Which of the entries under `strip` take out what the writers said. A judge would then reject right labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import bdtrc

from casekit.cleaning.mail import loses_prose
from casekit.cleaning.stripping import Stripper, sample_rows
from casekit.cleaning.substance import says_nothing
from casekit.corpus.config import Strip
from casekit.corpus.corpus import Corpus

_ALPHA = 0.01  # that words which go with no label are taken for content, over all of an entry's words


def harmful_entries(corpus: Corpus) -> Strip:
    """Of `quotes` and `lines`, those that leave a text saying nothing, or cut words that tell its class."""
    strip = corpus.strip
    if not (strip.quotes or strip.lines):
        return Strip()
    rows = sample_rows(corpus)
    labels = corpus.labels.code[corpus.labels.first[rows]]
    whole = Stripper(corpus, Strip(patterns=strip.patterns)).texts(rows).tolist()

    def cuts_content(entry: Strip, among: Sequence[int]) -> bool:
        left = Stripper(corpus, entry.model_copy(update={"patterns": strip.patterns})).texts(rows[among])
        cut = {i: text for i, text in zip(among, left, strict=True) if text != whole[i]}
        if any(says_nothing(text) and not says_nothing(whole[i]) for i, text in cut.items()):
            return True
        return _tell_the_class({i: _words(whole[i]) - _words(text) for i, text in cut.items()}, labels)

    spaced = [" ".join(text.split()) for text in whole]
    lines = [
        line
        for line in strip.lines
        if cuts_content(Strip(lines=[line]), [i for i, text in enumerate(spaced) if " ".join(line.split()) in text])
    ]
    quotes = strip.quotes and (
        corpus.parts.iloc[rows].map(loses_prose).any(axis=None)
        or cuts_content(Strip(quotes=True), list(range(len(rows))))
    )
    return Strip(quotes=bool(quotes), lines=lines)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}", text.lower()))


def _tell_the_class(lost: dict[int, set[str]], labels: np.ndarray) -> bool:
    """Whether the rows that lost some word share a label beyond chance: binomial tests, with Bonferroni's bound."""
    labels_by_word: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for row, words in lost.items():
        for word in words:
            labels_by_word[word][labels[row]] += 1
    shares = np.bincount(labels) / len(labels)
    chances = [
        bdtrc(count - 1, counts.total(), shares[label])
        for counts in labels_by_word.values()
        for label, count in counts.items()
    ]
    return bool(chances) and min(chances) * len(labels_by_word) * np.count_nonzero(shares) < _ALPHA
