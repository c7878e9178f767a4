"""A row as a record of fields, which may be nested: where each cell lies in it, and a patch of some of them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd

from casekit.tables.cells import cell_text, parsed, typed_like, written_like
from casekit.tables.columns import CHUNK_ROWS, match_columns
from casekit.tables.names import fold_header

Record = dict[str, Any]
Place = tuple[str | int, ...]  # the keys and positions that lead to a value


class Patch(NamedTuple):
    """`rows` has, for each row that changes, a function from its record to the new one. Rows count from 0.

    Every row gets the `added` columns, empty, before that; unless the file has them already.
    """

    rows: Mapping[int, Callable[[Record], Record]]
    added: Sequence[str] = ()


class Cell(NamedTuple):
    place: Place
    value: Any

    @property
    def can_be_added(self) -> bool:
        """To a record that leaves it out. An entry of a list cannot: it needs other fields too."""
        return all(isinstance(key, str) for key in self.place)


def cells_of(record: Record, prefix: str = "", above: Place = ()) -> Iterator[tuple[str, Place, Any]]:
    """Each cell's column name, place and value. A nested field is called `a.b`, and an entry `a[id=7].value`."""
    for key, value in record.items():
        if isinstance(value, dict) and value.keys() != {"choices"}:  # that is one cell of Label Studio's
            yield from cells_of(value, f"{prefix}{key}.", (*above, key))
        elif isinstance(value, list) and (entry_key := _entry_key(value)):
            for i, entry in enumerate(value):
                yield f"{prefix}{key}[{entry_key}={entry[entry_key]}].value", (*above, key, i, "value"), entry["value"]
        else:
            yield f"{prefix}{key}", (*above, key), value


def _entry_key(value: list[Any]) -> str | None:
    """What names the entries, if the value is a list such as `[{"id": 7, "value": "email"}]`."""
    if not value or not all(isinstance(entry, dict) for entry in value):
        return None
    keys = [key for key in ("id", "key", "name") if all({key, "value"} <= entry.keys() for entry in value)]
    is_a_chat = any({"from", "role"} & entry.keys() for entry in value)
    return keys[0] if keys and not is_a_chat else None


def flattened(record: Record) -> Record:
    return {name: value for name, _, value in cells_of(record)}


def with_value(container: Any, place: Place, value: Any) -> Any:
    """A copy with this value at that place. On the way there, a cell of text may hold the next level."""
    if not place:
        return value
    if isinstance(container, str):
        return written_like(with_value(parsed(container), place, value), container)
    if container is None or isinstance(container, dict):
        fields = container or {}
        return fields | {place[0]: with_value(fields.get(place[0]), place[1:], value)}
    copy: Any = list(container)
    copy[place[0]] = with_value(copy[place[0]], place[1:], value)
    return copy


def find_cells(names: Iterable[str], record: Record) -> dict[str, Cell]:
    cells = list(cells_of(record))
    positions = _positions(tuple([name for name, _, _ in cells]), tuple(names))
    return {name: Cell(*cells[i][1:]) for name, i in positions.items()}


@lru_cache(256)  # a file's records have few shapes
def _positions(header: tuple[str, ...], names: tuple[str, ...]) -> Mapping[str, int]:
    return match_columns(header, (), names, "A record")


def first_cells(names: Collection[str], records: Iterable[Record]) -> dict[str, Cell]:
    """Each column's first filled cell, which shows where it lies in a record, and of what type it is."""
    found: dict[str, Cell] = {}
    for record in records:
        if len(found) == len(names):
            break
        cells = find_cells((name for name in names if name not in found), record)
        found |= {name: cell for name, cell in cells.items() if cell_text(cell.value)}
    return found


def with_cells(texts: Mapping[str, str], record: Record, examples: Mapping[str, Cell] = {}) -> Record:
    """A copy in which these columns read as these texts. A cell keeps its type, or else takes its example's."""
    left_out = {
        name: Cell(cell.place, None) for name, cell in examples.items() if texts.get(name) and cell.can_be_added
    }
    for name, (place, old) in (left_out | find_cells(texts, record)).items():
        like = examples[name].value if name in examples and not cell_text(old) else old
        record = with_value(record, place, typed_like(texts[name], like))
    return record


def record_chunks(
    records: Iterator[Record], columns: Sequence[str], optional: Sequence[str], where: str
) -> Iterator[pd.DataFrame]:
    wanted = {fold_header(name) for name in [*columns, *optional]}
    seen = dict[str, None]()
    while chunk := [*map(flattened, islice(records, CHUNK_ROWS))]:
        keys = dict.fromkeys(key for record in chunk for key in record)
        seen |= keys
        # Exports leave out null fields, so a column is missing only if no record has it.
        names = [key for key in keys if not wanted or fold_header(key) in wanted]
        positions = match_columns(names, (), [*columns, *optional], where)
        cells = {name: [cell_text(record.get(names[i])) for record in chunk] for name, i in positions.items()}
        yield pd.DataFrame({name: [""] * len(chunk) for name in columns} | cells, dtype="str")
    if seen:
        match_columns(list(seen), columns, (), where)
