"""Several files with the same columns, such as one export a month, as one table."""

import glob
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from casekit.errors import InputError, quoted
from casekit.tables.columns import FILE
from casekit.tables.layout import Layout
from casekit.tables.names import fold_header
from casekit.tables.table import check_rows, collect, read_table


def data_files(names: Iterable[str], folder: Path) -> list[Path]:
    """In the order given, a pattern's matches by name, and each once."""
    files: dict[Path, Path] = {}
    for name in map(os.path.expanduser, names):
        paths = [folder / name]
        if glob.escape(name) != name and not paths[0].exists():
            paths = [folder / match for match in sorted(glob.glob(name, root_dir=folder, recursive=True))]
            paths = [path for path in paths if path.is_file() and not path.name.startswith("~$")]  # Excel's lock file
            if not paths:
                raise InputError(f"data: no file in {folder} matches {quoted(name)}.")
        for path in paths:
            files.setdefault(path.resolve(), path)
    return list(files.values())


def file_names(paths: Sequence[Path]) -> list[str]:
    """Each path from the folder that they share."""
    shared = os.path.commonpath([os.path.abspath(path.parent) for path in paths])
    return [Path(os.path.abspath(path)).relative_to(shared).as_posix() for path in paths]


def joined(tables: Sequence[pd.DataFrame], paths: Sequence[Path]) -> list[pd.DataFrame]:
    """Ready to be stacked: columns go by their first spelling, and FILE says where each row is from."""
    spelt: dict[str, str] = {}
    aligned = []
    for table, file in zip(tables, file_names(paths), strict=True):
        names = {name: spelt.get(fold_header(name), name) for name in table.columns}
        spelt.update({fold_header(name): name for name in names.values()})
        table = table.rename(columns=names) if len(set(names.values())) == len(names) else table
        aligned.append(table if FILE in table else table.assign(**{FILE: file}))  # `fix` may have written it
    return aligned


def read_several(
    files: Sequence[tuple[Path, Layout]], columns: Sequence[str] = (), optional: Sequence[str] = ()
) -> tuple[pd.DataFrame, list[int]]:
    """The table, and the number of rows of each file."""
    tables, rows = [], 0
    for path, layout in files:
        tables.append(read_table(path, columns, optional, layout))
        check_rows(rows := rows + len(tables[-1]), "data")
    table = collect(joined(tables, [path for path, _ in files]), "data") if len(files) > 1 else tables[0]
    return table, [*map(len, tables)]
