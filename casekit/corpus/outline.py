"""The levels of a codebook that prints them: in a column of codes for each, or in a column that names the level."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import pandas as pd

from casekit.tables.names import are_codes

_MOST_LEVELS = 10
_AGREEING_SHARE = 0.9  # a group that outgrows its digit runs on into the next, as SOC's 29-1221 under 29-1210


def code_columns(table: pd.DataFrame) -> list[str]:
    """The adjacent columns that have the codes of one level each, from the top down; or none."""
    coded = [(cells != "").any() and are_codes(cells[cells != ""]) for _, cells in table.items()]
    spans = [span for span in combinations(range(len(coded) + 1), 2) if 1 < span[1] - span[0] <= _MOST_LEVELS]
    runs = [list(table.columns[start:end]) for start, end in spans if all(coded[start:end])]
    return max((run for run in runs if _are_levels(table[run])), key=len, default=[])


def codes_and_parents(levels: pd.DataFrame) -> tuple[list[str], list[str]]:
    """A row's code is its last. Its parent stands to the left of that, in the row or else above it."""
    codes = []
    parents = []
    path: list[str] = []
    for row in levels.to_numpy().tolist():
        depth = _depth(row)
        if depth >= 0:
            above = path + [""] * len(row)
            path = [row[level] or above[level] for level in range(depth + 1)]
        codes.append(row[depth])
        parents.append(next(filter(None, reversed(path[: max(depth, 0)])), ""))
    return codes, parents


def parents_by_level(codes: Sequence[str], levels: Sequence[str], by_code: Mapping[str, str]) -> dict[str, str]:
    """Each code's parent if `levels` has words such as Major and Minor, or numbers, that agree with the codes.

    `by_code` has the parents that the codes alone give. Only a heading that is a sibling there takes their place,
    so an entry that was added at the end of the file keeps its own.
    """
    depths, names = pd.factorize(pd.Series(levels))
    if not 1 < len(names) <= _MOST_LEVELS or "" in names:
        return {}
    printed = {}
    path: list[tuple[int, str]] = []
    for code, depth in zip(codes, depths, strict=True):
        path = [entry for entry in path if entry[0] < depth]
        if len(path) != depth:  # no level is skipped, whereas a column of parents has a new value for each heading
            return {}
        if path:
            printed[code] = path[-1][1]
        path.append((depth, code))

    def agrees(code: str, parent: str) -> bool:
        is_filled = len(code) == len(parent) and parent.endswith("00")
        return by_code.get(code) == parent or (is_filled and code.startswith(parent.rstrip("0") or parent))

    agreeing = sum(agrees(code, parent) for code, parent in printed.items())
    if not printed or agreeing < _AGREEING_SHARE * len(printed):
        return {}
    return {**by_code, **{code: parent for code, parent in printed.items() if by_code.get(code) == by_code.get(parent)}}


def _depth(row: Sequence[str]) -> int:
    return max((level for level, cell in enumerate(row) if cell), default=-1)


def _are_levels(table: pd.DataFrame) -> bool:
    """Each column has entries of its own, the first at the top, and a code to the left of one is an earlier entry."""
    rows = [(row, depth) for row in table.to_numpy().tolist() if (depth := _depth(row)) >= 0]
    seen = {""}
    for row, depth in rows:
        if not seen.issuperset(row[:depth]):
            return False
        seen.add(row[depth])
    return rows[0][1] == 0 and len({depth for _, depth in rows}) == len(table.columns)
