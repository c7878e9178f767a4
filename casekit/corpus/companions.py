"""The columns that change with a label or its parent, and those that only happen to go with one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import pandas as pd

from casekit.corpus.classes import Class
from casekit.corpus.rubric import Rubric
from casekit.tables.names import fold, whole_number

_AGREEING = 0.95  # the share of rows on which two columns must go one-to-one; the others are slips
_ROWS_A_VALUE = 2  # with fewer, an id would go one-to-one with anything
_SPELLINGS = 3  # that a value may have, on average


@dataclass(frozen=True)
class Companion:
    """`cells` has its cell for each folded cell of the `leading` column."""

    name: str
    leading: str
    cells: Mapping[str, str]

    def cell(self, beside: str) -> str:
        """Blank, rather than stale, if neither a row nor the codebook shows it."""
        return self.cells.get(_key(beside), "")


def companions(
    leading: pd.DataFrame, others: pd.DataFrame, follows: Sequence[str], rubric: Rubric
) -> tuple[list[Companion], list[str]]:
    """Those of the `others` that change with a `leading` column; and the names of those that just go with one.

    A column changes if it is among `follows`, or holds the codebook's codes or titles. That it goes one-to-one with
    the label proves nothing: so may a fee, or the clerk who closed the case.
    """
    keys = {name: _keys(column) for name, column in leading.items()}
    most_values = _SPELLINGS * max(column.nunique() for column in keys.values())
    found = []
    left_alone = []
    for name, other in others.items():
        if name not in follows and other.nunique() > most_values:  # which rules out most columns
            continue
        pairs_with = {lead: _pairs(keys[lead], other) for lead in keys}
        lead = max(pairs_with, key=lambda lead: _one_to_one_rows(pairs_with[lead]))
        pairs = pairs_with[lead]
        usual = pairs.drop_duplicates("key")
        rows = pairs["rows"].sum()

        # A second column of the same labels is somebody's record, not their title.
        is_a_copy = (usual["key"] == usual["other"]).mean() > 0.5
        from_codebook = {} if is_a_copy else _from_codebook(pairs, rubric)
        if name in follows or from_codebook:
            found.append(Companion(name, lead, from_codebook | dict(zip(usual["key"], usual["cell"], strict=True))))
        elif len(usual) > 1 and rows >= _ROWS_A_VALUE * len(usual) and _one_to_one_rows(pairs) >= _AGREEING * rows:
            left_alone.append(name)
    return found, left_alone


def parent_cells(labels: pd.Series, parents: pd.Series, rubric: Rubric) -> Companion:
    """The parent column's cell for each label, as far as the codebook has it in the form that the column does."""
    return Companion(str(parents.name), str(labels.name), _from_codebook(_pairs(_keys(labels), parents), rubric))


def _pairs(keys: pd.Series, other: pd.Series) -> pd.DataFrame:
    """Each pair of filled cells with its number of rows, the commonest first."""
    pairs = pd.DataFrame({"key": keys, "other": _keys(other), "cell": other.str.strip()})
    return pairs[(pairs["key"] != "") & (pairs["other"] != "")].value_counts().reset_index(name="rows")


def _one_to_one_rows(pairs: pd.DataFrame) -> int:
    matched = pairs.drop_duplicates("key").drop_duplicates("other")
    return int(pairs.merge(matched[["key", "other"]])["rows"].sum())


def _from_codebook(pairs: pd.DataFrame, rubric: Rubric) -> dict[str, str]:
    """If the column holds the codebook's codes or titles at some level, each entry's by its spellings; else nothing.

    One cell that names another entry makes it a second opinion. A few that name none are typing errors.
    """
    entries: dict[str, Class] = {}
    for entry in [*rubric.above, *rubric.classes]:
        entries |= {_key(spelling): entry for spelling in (entry.code, entry.short_name, entry.name) if spelling}
    entries |= {_key(alias): rubric.classes[k] for alias, k in rubric.aliases.items()}
    entries |= {key: rubric.classes[k] for key in set(pairs["key"]) if (k := rubric.find(key)) >= 0}
    known = pairs[pairs["key"].isin(entries)]

    # The entry itself, and then its heading at each level.
    over = [dict(zip(map(id, rubric.classes), level, strict=True)) for level in rubric.entries_by_level[::-1]]
    for heading_of, field in product([{}, *over], ("code", "short_name", "coded_name")):
        cells = {key: getattr(heading_of.get(id(entry), entry), field) for key, entry in entries.items()}
        right = known["other"] == known["key"].map(cells).map(_key)
        names_another = known["other"][~right].isin([*map(_key, cells.values())]).any()
        nearly_all = known["rows"][right].sum() >= _AGREEING * known["rows"].sum()
        if nearly_all and known["key"][right].nunique() > 1 and not names_another:
            return cells
    return {}


def _key(cell: str) -> str:
    return whole_number(fold(cell))


def _keys(column: pd.Series) -> pd.Series:
    return column.map({cell: _key(cell) for cell in column.unique()})
