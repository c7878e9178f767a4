"""The lines of a template or notice, which many texts share. They are found without looking at any label."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from statistics import median

_LEAST_TEXTS = 10
_NEARLY_ALL = 0.9  # of the texts: a line that so many have tells none of them apart, however short it is
# A notice is a long line in this share of the texts. A short one may be what they are about.
_NOTICE_SHARE = 0.05
_NOTICE_WORDS = 8
_OWN_WORDS = 3  # that texts usually have besides it; with fewer, it is their message
_MOST = 100  # lines
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_ANSWER = re.compile(r"(?P<question>[^:?]{1,80}[:?])\s*\S.*|[-*]?\s*\[[ xX]\]\s*(?P<option>.+)")


def shared_lines(texts: Sequence[str]) -> list[str]:
    """In the order in which they first come. `texts` are distinct. A sentence that nearly all have counts too."""
    by_text = [list(dict.fromkeys(filter(None, map(_spaced, text.split("\n"))))) for text in texts]
    counts = Counter(line for lines in by_text for line in lines)
    common = {line: count for line, count in counts.items() if count >= max(_LEAST_TEXTS, _NOTICE_SHARE * len(texts))}
    own_words = [sum(len(line.split()) for line in lines if line not in common) for lines in by_text]
    whole_texts = {lines[0] for lines in by_text if len(lines) == 1}
    answers_to = Counter(filter(None, map(_question, common)))

    # "Is anyone at risk?" stays with its answer, which says nothing without it.
    short_answers = {
        line for line, count in common.items() if len(line.split()) < 3 and count < _NEARLY_ALL * len(texts)
    }
    answered = {
        line for lines in by_text for line, after in pairwise(lines) if line.endswith("?") and after in short_answers
    }

    def is_shared(line: str) -> bool:
        if line in answered:
            return False
        if common[line] >= _NEARLY_ALL * len(texts):
            return True
        if len(line.split()) < _NOTICE_WORDS or line in whole_texts or answers_to[_question(line) or ""] > 1:
            return False
        return median(words for words, lines in zip(own_words, by_text, strict=True) if line in lines) >= _OWN_WORDS

    shared = list(filter(is_shared, common))
    sentences = Counter(
        sentence
        for lines in by_text
        for sentence in {part: None for line in lines if line not in common for part in _SENTENCE_END.split(line)}
    )
    least = max(_LEAST_TEXTS, _NEARLY_ALL * len(texts))
    return (shared + [sentence for sentence, count in sentences.items() if count >= least and " " in sentence])[:_MOST]


def without_lines(text: str, unwanted: Collection[str]) -> str:
    """Each of the `unwanted` goes wherever it is a whole line or a whole sentence."""
    kept = []
    for line in text.split("\n"):
        sentences = _SENTENCE_END.split(spaced := _spaced(line))
        wanted = [sentence for sentence in sentences if sentence not in unwanted]
        if spaced not in unwanted and wanted:
            kept.append(line if wanted == sentences else " ".join(wanted))
    return "\n".join(kept).strip()


def _spaced(line: str) -> str:
    return " ".join(line.split())


def _question(line: str) -> str | None:
    """What the line answers, if it is a form's `Device: printer` or one of its boxes."""
    return (answer["question"] or answer["option"]) if (answer := _ANSWER.fullmatch(line)) else None
