"""The columns that go with a label's or a parent's column: its code beside its title, or the reverse."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from casekit.corpus.rubric import Rubric
from casekit.tables.names import are_amounts, are_codes, fold, whole_number

_AGREEING = 0.95  # the share of rows on which two columns must go one-to-one; the others are slips
_ROWS_A_VALUE = 2  # with fewer, an id would go one-to-one with anything


@dataclass(frozen=True)
class Companion:
    """`cells` has its usual cell for each folded cell of the column that it goes with."""

    name: str
    cells: Mapping[str, str]
    holds_codes: bool

    def cell(self, beside: str, rubric: Rubric) -> str:
        """For a class that no row has yet, the rubric's code or name. Without one it is blank, rather than stale."""
        if (key := _key(beside)) in self.cells or (k := rubric.find(beside)) < 0:
            return self.cells.get(key, "")
        return rubric.classes[k].code if self.holds_codes else rubric.classes[k].short_name


def companions(column: pd.Series, others: pd.DataFrame, rubric: Rubric) -> list[Companion]:
    """Those of the `others` that go one-to-one with the column, and either hold its codes or name its classes.

    A second column of the same labels is somebody's record, and a team for each class is not the class.
    """
    keys, found = _keys(column), []
    for name, other in others.items():
        if other.nunique() > 3 * keys.nunique():  # most columns; a value may have a few spellings
            continue
        pairs = pd.DataFrame({"key": keys, "other": _keys(other), "cell": other})
        pairs = pairs[(pairs["key"] != "") & (pairs["other"] != "")]
        if len(pairs) < max(len(column) / 2, _ROWS_A_VALUE * pairs["key"].nunique()) or pairs["key"].nunique() < 2:
            continue
        usual = pairs.value_counts().reset_index().drop_duplicates("key")
        one_to_one = pairs.merge(usual.drop_duplicates("other")[["key", "other"]])
        if len(one_to_one) < _AGREEING * len(pairs) or (usual["key"] == usual["other"]).mean() > 0.5:
            continue
        classes = rubric.codes(usual["key"])
        names_its_classes = ((classes >= 0) & (classes == rubric.codes(usual["other"]))).mean() > 0.5
        code_and_title = are_codes(usual["key"]) != are_codes(usual["other"]) and not are_amounts(other, str(name))
        if names_its_classes or code_and_title:
            cells = dict(zip(usual["key"], usual["cell"], strict=True))
            holds_codes = usual["other"].str.len().sum() < usual["key"].str.len().sum()
            found.append(Companion(str(name), cells, bool(holds_codes)))
    return found


def _key(cell: str) -> str:
    return whole_number(fold(cell))


def _keys(column: pd.Series) -> pd.Series:
    return column.map({cell: _key(cell) for cell in column.unique()})
