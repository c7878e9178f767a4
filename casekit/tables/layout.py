"""How a table's file is written, as the user states it or as it was detected."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    """What is None is detected. `header` is the header's row number, from 1. `wanted` names help to find it.

    `export` is the annotation tool that wrote the file, or "none".
    """

    encoding: str | None = None
    delimiter: str | None = None
    header: int | None = None
    sheet: str | None = None
    quoted: bool | None = None
    export: str | None = None
    wanted: Sequence[str] = ()

    @property
    def unusual(self) -> dict[str, str | int | bool]:
        """What a reader would not expect, by its key under `format`."""
        unicode = self.encoding is None or codecs.lookup(self.encoding).name.startswith("utf-8")
        settings = {
            "encoding": None if unicode else self.encoding,
            "delimiter": None if self.delimiter == "," else self.delimiter,
            "header": None if self.header == 1 else self.header,
            "sheet": self.sheet,
            "quoted": None if self.quoted else self.quoted,
            "export": None if self.export == "none" else self.export,
        }
        return {key: value for key, value in settings.items() if value is not None}
