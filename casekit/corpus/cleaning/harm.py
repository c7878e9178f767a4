"""Which of the entries under `strip` take out what the writers said. A judge would then reject right labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import bdtrc

from casekit.corpus.cleaning.mail import loses_prose
from casekit.corpus.cleaning.stripping import Stripper, sample_rows
from casekit.corpus.cleaning.substance import says_nothing
from casekit.corpus.config import Strip
from casekit.corpus.corpus import Corpus

_ALPHA = 0.01  # that words which go with no label are taken for content


def harmful_entries(corpus: Corpus) -> Strip:
    """Of `quotes` and `lines`, those that leave a text saying nothing, or cut words that tell its class."""
    strip = corpus.strip
    if not (strip.quotes or strip.lines):
        return Strip()
    found = corpus.cache.text("harm", corpus.content, lambda: _harmful_entries(corpus, strip).model_dump_json())
    return Strip.model_validate_json(found)


def _harmful_entries(corpus: Corpus, strip: Strip) -> Strip:
    rows = sample_rows(corpus)
    labels = corpus.labels.code[corpus.labels.first[rows]]
    whole = Stripper(corpus, Strip(patterns=strip.patterns)).texts(rows).tolist()

    labels_by_word: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for text, label in zip(whole, labels.tolist(), strict=True):
        for word in _words(text):
            labels_by_word[word][label] += 1

    def cuts_content(entry: Strip, among: Sequence[int]) -> bool:
        left = Stripper(corpus, entry.model_copy(update={"patterns": strip.patterns})).texts(rows[among])
        cut = {i: text for i, text in zip(among, left, strict=True) if text != whole[i]}
        if any(says_nothing(text) and not says_nothing(whole[i]) for i, text in cut.items()):
            return True
        return _tell_the_class({i: _words(whole[i]) - _words(text) for i, text in cut.items()}, labels, labels_by_word)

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


def _tell_the_class(lost: dict[int, set[str]], labels: np.ndarray, labels_by_word: dict[str, Counter[int]]) -> bool:
    """Whether the words that rows lost give their labels away more often than chance: a binomial test.

    Each word votes for the classes in which it is commoner than usual, going by the other rows.
    """
    shares = np.bincount(labels) / len(labels)
    guesses = {}
    for row, words in lost.items():
        votes: defaultdict[int, float] = defaultdict(float)
        for word in words:
            elsewhere = labels_by_word[word] - Counter([labels[row]])
            rows = elsewhere.total()
            for label, count in elsewhere.items():
                votes[label] += (count - shares[label] * rows) / (rows + 1)
        if votes:
            guesses[row] = max(votes, key=votes.__getitem__)
    hits = sum(labels[row] == guess for row, guess in guesses.items())
    return bool(hits and bdtrc(hits - 1, len(guesses), shares[list(guesses.values())].mean()) < _ALPHA)
