"""The forms in which a table holds a row's labels. Each reads them as one cell, and writes them back."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import pandas as pd

from casekit.corpus.config import Config
from casekit.corpus.rubric import Rubric
from casekit.errors import InputError, listed, quoted
from casekit.tables.cells import choice_paths, list_cell, list_items
from casekit.tables.names import fold, whole_number

TICKED = {"1", "true", "yes", "y", "x", "checked", "selected", "ticked", "✓", "✔", "ja", "oui", "sí", "si", "wahr"}
UNTICKED = {"", "0", "false", "no", "n", "unchecked", "not selected", "-", "nein", "non", "falsch"}


class NewCells(NamedTuple):
    """A row's new `cells`, and the labels for which the form has `no_room`."""

    cells: dict[str, str]
    no_room: Sequence[str] = ()


@dataclass(frozen=True)
class LabelForm(ABC):
    """`table` has just the form's columns, as text. `init` reads without a `rubric`."""

    table: pd.DataFrame
    rubric: Rubric | None = None
    separator: str | None = None
    missing: Sequence[str] = ()

    @abstractmethod
    def read(self) -> pd.Series:
        """Each row's label, or several as a list or with the separator between."""

    @abstractmethod
    def write(self, row: int, labels: Sequence[str]) -> NewCells: ...

    def _class_of(self, label: str) -> int:
        return self.rubric.find(label) if self.rubric else -1

    def _is_among(self, label: str, labels: Iterable[str]) -> bool:
        return any(
            fold(label) == fold(other) or self._class_of(label) == self._class_of(other) >= 0 for other in labels
        )

    def _as_lists(self, labels_of: Callable[[tuple[str, ...]], list[str]]) -> pd.Series:
        """`labels_of` is given the cells of each distinct row."""
        codes, rows = pd.MultiIndex.from_frame(self.table).factorize()
        cells = [json.dumps(labels, ensure_ascii=False) if labels else "" for labels in map(labels_of, rows)]
        return pd.Series(pd.array(cells, dtype="str").take(codes), index=self.table.index)


class OneColumn(LabelForm):
    def read(self) -> pd.Series:
        return self.table.iloc[:, 0].str.strip()

    def write(self, row: int, labels: Sequence[str]) -> NewCells:
        old = self._cells[row] or self._usual
        if not labels and list_items(old) is None:
            cell = ""
        elif list_items(old) is not None and self._class_of(old) < 0:
            cell = list_cell(labels, old, self._paths)
        elif len(labels) == 1 or self.separator:
            cell = self._joint.join(labels)
        else:
            cell = list_cell(labels, next((cell for cell in self._distinct if list_items(cell)), ""), self._paths)
        return NewCells({self.table.columns[0]: cell})

    @cached_property
    def _cells(self) -> list[str]:
        return self.read().tolist()

    @cached_property
    def _distinct(self) -> list[str]:
        return list(dict.fromkeys(self._cells))

    @cached_property
    def _usual(self) -> str:
        """A blank cell takes the form of the first that is filled."""
        return next(filter(None, self._distinct), "")

    @cached_property
    def _joint(self) -> str:
        """The separator, with a space after it if the file has one."""
        separator = self.separator or ""
        joined = [cell for cell in self._distinct if separator in cell]
        is_spaced = sum(f"{separator} " in cell for cell in joined) > len(joined) / 2
        return f"{separator} " if is_spaced else separator

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        return {choice: path for cell in self._distinct for choice, path in choice_paths(cell).items()}


class SeveralColumns(LabelForm):
    """`Code 1`, `Code 2` and so on, each with a label or none."""

    def read(self) -> pd.Series:
        return self._as_lists(lambda cells: [cell.strip() for cell in cells if cell.strip()])

    def write(self, row: int, labels: Sequence[str]) -> NewCells:
        """A new label takes the first free cell. Those left free come last, filled as the file fills them."""
        old = self.table.iloc[row].tolist()
        labels = [label for label in labels if not self._is_among(label, self.missing)]
        new = [label for label in labels if not self._is_among(label, old)]
        filled = [cell if self._is_among(cell, labels) else new.pop(0) if new else "" for cell in old]
        free = [cell for cell in old if not cell.strip() or self._is_among(cell, self.missing)] + [self._filler] * len(
            old
        )
        return NewCells(dict(zip(self.table.columns, [*filter(None, filled), *free], strict=False)), new)

    @cached_property
    def _filler(self) -> str:
        commonest = self.table.iloc[:, -1].value_counts().index[0]
        return commonest if self._is_among(commonest, self.missing) else ""


class Ticks(LabelForm):
    """A column for each class, which is named in its header."""

    def read(self) -> pd.Series:
        for name, column in self.table.items():
            if strangers := [cell for cell in column.unique() if is_ticked(cell, str(name)) is None]:
                raise InputError(
                    f"Column {quoted(name)} is under `ticks`, but has {listed(strangers, 3)}. Write 1 or 0."
                )
        names = self.table.columns
        return self._as_lists(
            lambda cells: [name for name, cell in zip(names, cells, strict=True) if is_ticked(cell, name)]
        )

    def write(self, row: int, labels: Sequence[str]) -> NewCells:
        ticked, unticked = self._marks
        cells = {
            name: (ticked or name) if wanted else unticked
            for name, old in self.table.iloc[row].items()
            if (wanted := self._is_among(name, labels)) != is_ticked(old, name)
        }
        return NewCells(cells, [label for label in labels if not self._is_among(label, self.table.columns)])

    @cached_property
    def _marks(self) -> tuple[str, str]:
        """The commonest ticked and unticked cells. The first is "" where a tick is the class's name."""
        cells = self.table.stack().value_counts().index
        ticked, unticked = ([cell for cell in cells if _word(cell) in words] + [""] for words in (TICKED, UNTICKED))
        return ticked[0], unticked[0]


class Vector(LabelForm):
    """A 0 or 1 for each class, in the rubric's order."""

    def read(self) -> pd.Series:
        names = self._names
        length = vector_length(self.table.iloc[:, 0])
        if length != len(names):
            raise InputError(
                f"Column {quoted(self.table.columns[0])} holds vectors of {length} zeros and ones. In corpus.yaml, "
                f"list the names of those {length} classes under `classes`, in the vectors' order."
            )
        return self._as_lists(lambda cells: [names[k] for k, bit in enumerate(_bits(cells[0])) if bit == "1"])

    def write(self, row: int, labels: Sequence[str]) -> NewCells:
        old = self.table.iat[row, 0].strip() or next((cell for cell in self.table.iloc[:, 0] if cell.strip()), "[0]")
        decimals = ".0" if "." in old else ""
        bits = [f"{self._is_among(name, labels):d}{decimals}" for name in self._names]
        no_room = [label for label in labels if self._class_of(label) < 0]
        return NewCells({self.table.columns[0]: list_cell(bits, old, {})}, no_room)

    @property
    def _names(self) -> list[str]:
        return self.rubric.names if self.rubric else []


def label_form(table: pd.DataFrame, config: Config, rubric: Rubric) -> LabelForm:
    """`table` has the source's columns under the names that `config` gives them."""
    columns = config.columns
    cells = table[columns.labels]
    if columns.ticks or len(columns.labels) > 1:
        return (Ticks if columns.ticks else SeveralColumns)(cells, rubric, missing=config.missing)
    return (Vector if vector_length(cells.iloc[:, 0]) else OneColumn)(cells, rubric, config.separator)


def ticks_beside(table: pd.DataFrame, is_name: Callable[[str], bool]) -> dict[str, str]:
    """The columns of ticks whose header ends in a label, as `topics/billing` does, each with that label."""
    found = {}
    for header, column in table.items():
        endings = [header, *(header[mark.end() :].rstrip("])") for mark in re.finditer(r"[\W_]+", header))]
        if (label := next(filter(is_name, endings), None)) and all(
            is_ticked(cell, label) is not None for cell in column.unique()
        ):
            found[header] = label
    return found


def is_ticked(cell: str, header: str) -> bool | None:
    """None if the cell is neither a tick nor its absence."""
    word = _word(cell)
    return False if word in UNTICKED else True if word in TICKED or word == fold(header) else None


def vector_length(column: pd.Series) -> int:
    """That of the 0/1 vectors which the column holds, or 0 if it holds anything else."""
    if not column.head(100).str.lstrip().str.startswith("[").any():
        return 0
    vectors = [_bits(cell) for cell in column.unique() if cell.strip()]
    lengths = set(map(len, vectors))
    return max(lengths) if len(lengths) == 1 and max(lengths) > 1 and set(chain(*vectors)) <= {"0", "1"} else 0


def _bits(cell: str) -> list[str]:
    return [whole_number(item.rstrip(".")) for item in list_items(cell.strip()) or []]


def _word(cell: str) -> str:
    return whole_number(fold(cell))
