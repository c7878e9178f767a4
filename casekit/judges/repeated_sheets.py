"""Sheets that came back with the same answers under two names. That may be two careful people, or one file twice."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import NamedTuple

from casekit.store.log import Answer

SHEET = "sheet "  # how the `step` starts that the answers of one returned sheet share

_Ticks = dict[int, frozenset[str] | None]  # by text


class Repeat(NamedTuple):
    """The `texts` on which a blind sheet of the `second` reviewer's says just what one of the `first`'s does."""

    first: str
    second: str
    texts: set[int]


def given_on_the_page(answer: Answer) -> bool:
    return answer.step is not None and not answer.step.startswith(SHEET)


def repeated_sheets(answers: Sequence[Answer]) -> list[Repeat]:
    """One for each pair of reviewers that has any. A reviewer's answers with no `step` are taken for one sheet."""
    sheets: dict[str, dict[str | None, _Ticks]] = {}
    for answer in answers:
        if answer.label is None and not given_on_the_page(answer):
            ticks = sheets.setdefault(answer.who, {}).setdefault(answer.step, {})
            ticks[answer.text] = None if answer.accepted is None else frozenset(answer.accepted)
    repeats = []
    for first, second in combinations(sheets, 2):
        pairs = product(sheets[first].values(), sheets[second].values())
        if texts := {text for one, other in pairs for text in _repeated_texts(one, other)}:
            repeats.append(Repeat(first, second, texts))
    return repeats


def _repeated_texts(one: _Ticks, other: _Ticks) -> set[int]:
    """A sheet may come back in part. But two that share under half of the shorter one only happen to overlap."""
    shared = one.keys() & other.keys()
    is_one_sheet = 2 * len(shared) >= min(len(one), len(other))
    return shared if is_one_sheet and all(one[text] == other[text] for text in shared) else set()
