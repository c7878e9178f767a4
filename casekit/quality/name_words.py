"""The words by which two names are compared."""

import re

_NEGATED = re.compile(r"\b(not|no|non|except|excluding|without|other than|ohne|nicht|sauf|sans|sin)\b[^)]*")
_FILLER = {"and", "or", "of", "the", "a", "und", "et", "y"}


def name_words(name: str) -> frozenset[str]:
    """Without order, plurals and what the name rules out. A negation stays whole, as one word."""
    name = name.casefold().replace("_", " ").replace("(s)", "")
    words = re.findall(r"\w+|[+<>%]", _NEGATED.sub(" ", name))
    negations = ["-".join(re.findall(r"\w+", negation[0])) for negation in _NEGATED.finditer(name)]
    singulars = [re.sub(r"(?<=\w\w\w)s$", "", word) for word in words if word not in _FILLER]
    return frozenset([*singulars, *negations])
