"""How a table's file is written, as the user states it or as it was detected."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import pandas as pd

EMPTY_WORDS = ("NULL", "\\N")  # what databases write for an empty cell


class View(Protocol):
    """How a file's columns appear in a table that it shares with files that have others."""

    @property
    def required(self) -> Sequence[str]:
        """The columns that the file must have, by its own names."""

    def sources(self, shared: Sequence[str]) -> list[str]:
        """The file's columns from which these are made."""

    def shared(self, table: "pd.DataFrame", wanted: Sequence[str] = ()) -> "pd.DataFrame":
        """Its rows under the shared names. A column that is `wanted` by its own name keeps that too."""

    def own_name(self, shared: str) -> str | None:
        """The column to which an edit goes, if any."""


@dataclass(frozen=True)
class Layout:
    """What is None is detected. `wanted` names help to find the header.

    `header` is the header's row number from 1, two of them, or 0 for none. The table is then `width` columns wide.
    `sheet` is one name or several. `export` is the annotation tool that wrote the file, or "none".
    `empty` has the words that stand for an empty cell. In a `fill_down` column, an empty cell repeats the one above.
    `records` is the dotted path to the rows in a JSON object, and `escape` the mark before a quote in a cell.
    `view` is casekit's own, for a file that is read together with others.
    """

    encoding: str | None = None
    delimiter: str | None = None
    header: int | Sequence[int] | None = None
    sheet: str | Sequence[str] | None = None
    quoted: bool | None = None
    export: str | None = None
    wanted: Sequence[str] = ()
    empty: Sequence[str] | None = None
    fill_down: Sequence[str] = ()
    records: str | None = None
    escape: str | None = None
    width: int = 0
    view: View | None = None

    @property
    def header_rows(self) -> list[int]:
        if isinstance(self.header, Sequence):
            return list(self.header)
        return [] if self.header == 0 else [self.header or 1]

    @property
    def rows_above(self) -> int:
        """Those above the header, such as a title."""
        return min(self.header_rows, default=1) - 1

    @property
    def sheets(self) -> list[str]:
        return [self.sheet] if isinstance(self.sheet, str) else list(self.sheet or ())

    @property
    def unusual(self) -> dict[str, Any]:
        """What a reader would not expect, by its key under `format`."""
        unicode = self.encoding is None or codecs.lookup(self.encoding).name.startswith("utf-8")
        settings = {
            "encoding": None if unicode else self.encoding,
            "delimiter": None if self.delimiter == "," else self.delimiter,
            "header": None if self.header == 1 else self.header,
            "sheet": self.sheet,
            "quoted": None if self.quoted else self.quoted,
            "export": None if self.export == "none" else self.export,
            "empty": list(self.empty or ()) or None,
            "fill_down": list(self.fill_down) or None,
            "records": self.records or None,
            "escape": self.escape or None,
        }
        return {key: value for key, value in settings.items() if value is not None}
