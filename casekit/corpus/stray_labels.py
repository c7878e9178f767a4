"""A label cell that names no class may hold anything that somebody typed, so it goes the way of a text."""

import re
from collections.abc import Iterable

import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.masking import mask
from casekit.corpus.rubric import Rubric
from casekit.tables.names import fold

NO_LABEL = "(no label)"


def masked_labels(labels: Iterable[str], rubric: Rubric) -> dict[str, str]:
    """Each as it may be shown. A mistyped code stays readable, even if codes are as long as phone numbers."""
    masked = {label: label for label in labels}
    if strays := [label for label in masked if rubric.find(label) < 0]:
        shapes = {_shape(item.code) for item in rubric.classes if item.code}
        strays = [label for label in strays if _shape(label) not in shapes]
        masked.update(zip(strays, mask(pd.Series(strays, dtype="str")), strict=True))
    return masked | {"": NO_LABEL} if "" in masked else masked


def public_mapping(rubric: Rubric) -> dict[str, str]:
    """Without the spellings that hold a private detail."""
    masked = mask(pd.Series(list(rubric.mapping), dtype="str"))
    return {old: new for (old, new), shown in zip(rubric.mapping.items(), masked, strict=True) if shown == old}


def _shape(code: str) -> str:
    return re.sub(r"\d", "0", code)


class PublicLabels:
    """What stands for each label in a report or a bundle. Without `texts`, a stray one is only a number.

    Classes, `former_classes`, the names under `exclude` and the categories that rules read are not stray, unless
    they hold a private detail. Such a spelling under `mapping` gives way to its class.
    """

    def __init__(self, corpus: Corpus, texts: bool, former_classes: Iterable[str] = ()) -> None:
        self._rubric = corpus.rubric
        self._texts = texts
        natives = corpus.texts["native"].unique() if "rule" in corpus.texts else []
        masked = masked_labels([*corpus.config.exclude, *natives, *former_classes], corpus.rubric)
        self._known = {"", *(fold(name) for name in masked if masked[name] == name)}
        self._private_spellings = set(map(fold, corpus.rubric.mapping.keys() - public_mapping(corpus.rubric).keys()))
        self._public: dict[str, str] = {}
        self._add(corpus.invalid_codes)  # first, so that a report and a bundle number them alike

    def __call__(self, label: str) -> str:
        if fold(label) in self._private_spellings:
            return self._rubric.names[self._rubric.find(label)]
        if label not in self._public:
            if self._rubric.find(label) >= 0 or fold(label) in self._known:
                return label
            self._add([label])
        return self._public[label]

    def _add(self, labels: Iterable[str]) -> None:
        """The number keeps apart those that masking has made alike."""
        for label, masked in masked_labels(labels, self._rubric).items():
            number = f"(off the list {len(self._public) + 1})"
            if not self._texts:
                self._public[label] = number
            else:
                self._public[label] = label if masked == label else f"{number} {masked}"
