"""The words and word pairs that set some texts apart from the rest."""

import math
import re
from collections import Counter
from collections.abc import Iterable

from casekit.analysis.char_ngrams import UNSPACED

_WORDS = re.compile(rf"\[\w+\]|[{UNSPACED}]|[^\W\d_{UNSPACED}]{{2,}}|[\d.,;:!?]+")
_CHARS = 400
_LEAST_TEXTS = 3
_LEAST_LIFT = 3  # a phrase must be this many times as common as elsewhere, which also rules out filler words
_FILLER_SHARE = 0.12  # a word in more of the other texts than this cannot start or end a pair


def phrase_counts(texts: Iterable[str]) -> Counter[str]:
    """How many texts hold each phrase. The empty phrase counts the texts."""
    counts: Counter[str] = Counter()
    for text in texts:
        # Numbers, punctuation and masking's placeholders only break up pairs.
        words = [word if word.isalpha() else "" for word in _WORDS.findall(text[:_CHARS].lower())]
        pairs = (f"{a}{' ' * (len(a) > 1 or len(b) > 1)}{b}" for a, b in zip(words, words[1:], strict=False) if a and b)
        counts.update({"", *(word for word in words if len(word) > 2), *pairs, *(f" {word}" for word in words)})
    return counts


def typical_phrases(own: Counter[str], others: Counter[str], most: int = 5) -> list[str]:
    """The best by Kullback-Leibler contribution, share * log(lift), with no word repeated."""

    def share_elsewhere(phrase: str) -> float:
        return (others[phrase] + 0.5) / (others[""] + 1)

    scores = {}
    for phrase, count in own.items():
        share = count / own[""]
        lift = share / share_elsewhere(phrase)
        filler = (
            any(share_elsewhere(f" {word}") > _FILLER_SHARE or len(word) < 3 for word in phrase.split())
            and " " in phrase
        )
        if phrase[:1].strip() and count >= _LEAST_TEXTS and lift >= _LEAST_LIFT and not filler:
            scores[phrase] = share * math.log(lift) * (1.5 if " " in phrase else 1)  # a pair says more
    chosen: list[str] = []
    for phrase in sorted(scores, key=lambda phrase: (-scores[phrase], phrase)):
        if len(chosen) < most and not any(word[:5] in earlier for word in phrase.split() for earlier in chosen):
            chosen.append(phrase)
    return chosen
