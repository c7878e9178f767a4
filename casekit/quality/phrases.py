"""The words and word pairs that set some texts apart from the rest."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from stop_words import AVAILABLE_LANGUAGES, get_stop_words

from casekit.stats.char_ngrams import UNSPACED

_WORDS = re.compile(rf"\[\w+\]|[{UNSPACED}]|[^\W\d_{UNSPACED}]{{2,}}|[\d.,;:!?]+")
_CHARS = 400  # only the opening of a text is read
_LEAST_TEXTS = 3  # that must hold a phrase
_LEAST_LIFT = 3  # a phrase must be this many times as common as elsewhere, which also rules out filler words
_FILLER_SHARE = 0.12  # a word in more of the other texts than this cannot start or end a pair
_PAIR_BONUS = 1.5  # a pair says more than a word
# The libraries' English lists hold "fire", "bill" and "computer", which are topics here.
_ENGLISH_STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been but by can could did do does for from had has
    have he her his how i if in into is it its just me my of on or our please she so some than that the their them
    then there these they this those to us very was we were what when where which who why will with would you your
    """.split()  # noqa: SIM905
)


def phrase_counts(texts: Iterable[str]) -> Counter[str]:
    """How many texts hold each phrase. The empty phrase counts the texts.

    Every word, however short, is also counted with a space before it, which is how filler words are told.
    """
    counts: Counter[str] = Counter()
    for text in texts:
        # Numbers, punctuation and masking's placeholders only break up pairs.
        words = [word if word.isalpha() else "" for word in _WORDS.findall(text[:_CHARS].lower())]
        pairs = (f"{a}{' ' * (len(a) > 1 or len(b) > 1)}{b}" for a, b in zip(words, words[1:], strict=False) if a and b)
        counts.update({"", *(word for word in words if len(word) > 2), *pairs, *(f" {word}" for word in words)})
    return counts


def typical_phrases(group: Counter[str], others: Counter[str], most: int = 5) -> list[str]:
    """The best by Kullback-Leibler contribution, share * log(lift), with no word repeated."""

    def share_elsewhere(phrase: str) -> float:
        return (others[phrase] + 0.5) / (others[""] + 1)

    def has_filler(pair: str) -> bool:
        return any(share_elsewhere(f" {word}") > _FILLER_SHARE or len(word) < 3 for word in pair.split())

    scores = {}
    stop_words = _stop_words(group)
    for phrase, count in group.items():
        is_phrase = bool(phrase[:1].strip()) and stop_words.isdisjoint(phrase.split())
        is_pair = " " in phrase
        share = count / group[""]
        lift = share / share_elsewhere(phrase)
        if is_phrase and count >= _LEAST_TEXTS and lift >= _LEAST_LIFT and not (is_pair and has_filler(phrase)):
            scores[phrase] = share * math.log(lift) * (_PAIR_BONUS if is_pair else 1)
    chosen: list[str] = []
    for phrase in sorted(scores, key=lambda phrase: (-scores[phrase], phrase)):
        if len(chosen) < most and not any(word[:5] in earlier for word in phrase.split() for earlier in chosen):
            chosen.append(phrase)
    return chosen


def _stop_words(group: Counter[str]) -> frozenset[str]:
    """Those of the texts' language."""
    words = {phrase.strip(): count for phrase, count in group.items() if phrase.startswith(" ")}
    return max(_stop_lists(), key=lambda stop_words: sum(words[word] for word in words.keys() & stop_words))


@cache
def _stop_lists() -> list[frozenset[str]]:
    lists = {language: frozenset(get_stop_words(language)) for language in AVAILABLE_LANGUAGES}
    lists["english"] = _ENGLISH_STOP_WORDS
    return list(lists.values())
