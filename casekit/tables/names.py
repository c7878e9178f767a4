"""When two spellings are the same name."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import pandas as pd

# What a spreadsheet or pandas adds to a whole number. Three zeros would be a thousand.
_ADDED_DECIMALS = r"^(-?\d+)[.,]0{1,2}$"
_NO_CLASS = re.compile(
    r"none|n/?a|null|nil|nothing|other|not applicable|none (of (the above|these|them)|fits?|appl(y|ies))"
    r"|no (matching )?(class|label|category|match)(e?s)?( fits?| appl(y|ies))?"
)


def fold(name: str) -> str:
    """A label without what typing varies: case, spacing and underscores."""
    words = unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("’", "'").split()
    return " ".join(words)


def whole_number(name: str) -> str:
    """`7` for `7.0` or `7,00`; any other name as it is."""
    return re.sub(_ADDED_DECIMALS, r"\1", name)


def means_no_class(name: str) -> bool:
    """Whether this is one of the ways in which a judge or a person says that nothing fits."""
    return bool(_NO_CLASS.fullmatch(fold(name).strip("().")))


class NameIndex:
    """Finds a name in any spelling. `7.0` finds `7` and the reverse, unless that would be a guess between codes."""

    def __init__(self, names: Iterable[tuple[str, int]]) -> None:
        self._exact = {fold(name): position for name, position in names}
        self._rounded: dict[str, int] = {}
        for name, position in self._exact.items():
            number = whole_number(name)
            self._rounded[number] = position if self._rounded.get(number, position) == position else -1

    def has_exactly(self, name: str) -> bool:
        return fold(name) in self._exact

    def find(self, name: str) -> int:
        """The name's position, or -1."""
        folded = fold(name)
        return self._exact[folded] if folded in self._exact else self._rounded.get(whole_number(folded), -1)


@lru_cache(4096)
def fold_header(name: str) -> str:
    """A column name without case or punctuation, so `Sub-product` is `sub_product`."""
    return re.sub(r"\W+", "", whole_number(fold(name))) or name.strip()


def fold_ids(ids: pd.Series) -> pd.Series:
    """Ids as they are joined: case and leading zeros count, a spreadsheet's `.0` does not."""
    ids = ids.str.strip()
    return ids.str.replace(_ADDED_DECIMALS, r"\1", regex=True) if ids.str.contains("[.,]0").any() else ids


def fold_codes(labels: pd.Series) -> pd.Series:
    """Labels without a spreadsheet's `.0`, unless the column shows that its decimals are part of the codes."""
    labels = labels.str.strip()
    folded = fold_ids(labels)
    meaningful = folded.nunique() < labels.nunique() or folded.str.fullmatch(r"\d+\.\d+").any()
    return labels if meaningful else folded


def unify(values: pd.Series, blank: str = "") -> pd.Series:
    """Give every spelling of a name its most common one, and an empty cell the name `blank`."""
    counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    common = {"": blank}
    spelling = {value: common.setdefault(fold(value), " ".join(value.split())) for value in counts.index}
    if all(old == new for old, new in spelling.items()):
        return values
    codes, uniques = pd.factorize(values)
    return pd.Series(pd.array([spelling[value] for value in uniques], dtype="str").take(codes), index=values.index)


def are_codes(values: pd.Series) -> bool:
    """Whether these are codes such as 512 or SR-4, and not names."""
    distinct = values.unique()
    coded = [bool(re.search(r"\d", value)) and not re.search(r"[^\W\d_]{4}", value) for value in distinct]
    return sum(coded) > 0.8 * len(coded) or max(map(len, distinct)) < 3


def are_amounts(values: pd.Series, header: str) -> bool:
    """Whether these are sums or measures, such as a flat fee for each class. Codes with decimals are called codes."""
    has_decimals = any(re.fullmatch(r"\D{0,4}\d+[.,]\d+\D{0,4}", value) for value in values.unique())
    return has_decimals and not re.search(r"code|cd|icd|id$|no$|number", fold_header(header))
