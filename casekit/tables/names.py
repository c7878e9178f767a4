"""When two spellings are the same name."""

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import pandas as pd

# What a spreadsheet or pandas adds to a whole number. Three zeros would be a thousand.
_ADDED_DECIMALS = r"^(-?\d+)[.,]0{1,2}$"
_CODE = re.compile(r"[a-z]{0,3}[\d./-]*\d[a-z\d./-]*")
# How a spreadsheet writes the date that it took a code for: in a CSV file, and in a workbook.
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = "|".join(_MONTHS)
_DAY_AND_MONTH = re.compile(rf"(?P<day>\d\d?)-(?P<month>{_MONTH})|(?P<month_first>{_MONTH})-(?P<day_last>\d\d?)")
_MIDNIGHT = re.compile(r"\d{4}-(?P<month>\d\d)-(?P<day>\d\d)[t ]00:00:00")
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
    """Finds a name in any spelling that has only one reading.

    A spelling that is listed always means itself. Any other may differ in punctuation, or be a code that has lost
    its leading zeros or its dots, or that a spreadsheet has made a date of. The list may be the damaged side too.
    """

    def __init__(self, names: Iterable[tuple[str, int]]) -> None:
        self._exact = {fold(name): position for name, position in names}
        self._found: dict[str, int] = {}

    def has_exactly(self, name: str) -> bool:
        return fold(name) in self._exact

    def find(self, name: str) -> int:
        """The name's position, or -1."""
        if name not in self._found:
            readings = self.readings(name)
            self._found[name] = readings[0] if len(readings) == 1 else -1
        return self._found[name]

    def readings(self, name: str) -> list[int]:
        """The positions of all that the name could stand for."""
        folded = fold(name)
        if folded in self._exact:
            return [self._exact[folded]]
        whole, damaged = self._by_plain_spelling
        found = whole.get(plain_spelling(folded), set())
        if not found:
            found = damaged.get(plain_spelling(folded), set())
            found = found.union(*(whole.get(form, ()) for form in damaged_forms(whole_number(folded))))
        return sorted(found)

    @cached_property
    def _by_plain_spelling(self) -> tuple[dict[str, set[int]], dict[str, set[int]]]:
        """The positions under each name as it is, and under each of its damaged forms."""
        whole: dict[str, set[int]] = {}
        damaged: dict[str, set[int]] = {}
        for name, position in self._exact.items():
            whole.setdefault(plain_spelling(name), set()).add(position)
            for form in damaged_forms(name):
                damaged.setdefault(form, set()).add(position)
        return whole, damaged


def plain_spelling(name: str) -> str:
    """The same for `A & B`, `A &amp; B` and `A and B`; for `A / B` and `A/B`; and for `7` and `7.0`."""
    name = whole_number(fold(html.unescape(name)))
    if date := _DAY_AND_MONTH.fullmatch(name):
        return _as_date(_MONTHS.index(date["month"] or date["month_first"]) + 1, int(date["day"] or date["day_last"]))
    if date := _MIDNIGHT.fullmatch(name):
        return _as_date(int(date["month"]), int(date["day"]))
    name = name.replace(" and ", "&").replace('"', "'")
    return re.sub(r" ?(\W) ?", r"\1", name)


def damaged_forms(code: str) -> set[str]:
    """The plain spellings that an export or a spreadsheet can make of a code: `110` of `0110`, `H101` of `H10.1`."""
    code = fold(code)
    if not _CODE.fullmatch(code):
        return set()
    forms = {code}
    if pair := re.fullmatch(r"(\d\d?)[-/.](\d\d?)", code):
        first, second = map(int, pair.groups())
        forms |= {_as_date(first, second), _as_date(second, first)}
    # Dots are not dropped from a code as short as 1.1, which would then be any list's 11.
    if len(undotted := code.replace(".", "")) > 2:
        forms.add(undotted)
    forms |= {re.sub(r"^0+(?=\d)", "", form) for form in forms}
    return forms - {code}


class Twins(NamedTuple):
    """`same` has the spelling that stays for each that goes. The `doubtful` pairs may be two codes after all."""

    same: dict[str, str]
    doubtful: list[tuple[str, str]]


def twin_spellings(labels: Sequence[str]) -> Twins:
    """Among a column's labels, the commonest first, those that spell another one.

    `110` is surely `0110` if no other label has three digits. Beside `120` and `130`, it may be a code of its own.
    """
    same: dict[str, str] = {}
    first_of: dict[str, str] = {}
    for label in sorted(labels, key=lambda label: html.unescape(label) != label):
        if whole_number(label) == label:  # `fold_codes` has left decimals only where they tell codes apart
            same[label] = first_of.setdefault(plain_spelling(label), label)
    same = {label: first for label, first in same.items() if label != first}

    originals: dict[str, list[str]] = {}
    for label in (label for label in labels if label not in same):
        for form in damaged_forms(label) & first_of.keys():
            originals.setdefault(first_of[form], []).append(label)
    usual_shapes = {_shape(label) for label in labels if label not in originals and label not in same}
    doubtful = []
    for label, candidates in originals.items():
        candidates = [candidate for candidate in candidates if candidate not in originals] or candidates
        if len(candidates) == 1 and _shape(label) not in usual_shapes:
            same[label] = candidates[0]
        else:
            doubtful += [(label, candidate) for candidate in candidates]
    return Twins({label: same.get(kept, kept) for label, kept in same.items()}, doubtful)


def _shape(label: str) -> str:
    return re.sub(r"\d", "9", re.sub(r"[^\W\d]", "a", label))


def _as_date(month: int, day: int) -> str:
    return f"day {day} of month {month}"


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
