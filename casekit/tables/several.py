"""Several files with the same columns, such as one export a month, as one table."""

import glob
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from casekit.errors import InputError, quoted
from casekit.tables.exports import LEFT_OUT
from casekit.tables.layout import Layout
from casekit.tables.names import fold_header, fold_ids
from casekit.tables.table import collect, read_table

FILE = "casekit_file"


def data_files(names: Iterable[str], folder: Path) -> list[Path]:
    """In the order given, a pattern's matches by name, and each once."""
    files: dict[Path, Path] = {}
    for name in map(os.path.expanduser, names):
        paths = [folder / name]
        if glob.escape(name) != name and not paths[0].exists():
            paths = [folder / match for match in sorted(glob.glob(name, root_dir=folder, recursive=True))]
            paths = [path for path in paths if not path.name.startswith("~$")]  # Excel's mark on an open file
            if not paths:
                raise InputError(f"data: no file in {folder} matches {quoted(name)}.")
        for path in paths:
            files.setdefault(path.resolve(), path)
    return list(files.values())


def read_several(
    parts: Sequence[tuple[Path, Layout]], columns: Sequence[str] = (), optional: Sequence[str] = ()
) -> pd.DataFrame:
    """Columns go by their first spelling, and FILE says where each row is from."""
    spelt: dict[str, str] = {}
    shared = os.path.commonpath([path.absolute().parent for path, _ in parts])

    def read(path: Path, layout: Layout) -> pd.DataFrame:
        table = read_table(path, columns, optional, layout)
        names = {name: spelt.get(fold_header(name), name) for name in table.columns}
        spelt.update({fold_header(name): name for name in names.values()})
        table = table.rename(columns=names) if len(set(names.values())) == len(names) else table
        if FILE in table:  # `fix` wrote it from several files
            return table
        return table.assign(**{FILE: path.absolute().relative_to(shared).as_posix()})

    return collect((read(*part) for part in parts), "data")


def mark_repeats(table: pd.DataFrame, id_column: str | None, text_columns: Sequence[str]) -> pd.DataFrame:
    """Exports overlap. Of rows with the same id and text, the one in the last file counts."""
    if not id_column:
        return table
    ids = fold_ids(table[id_column])
    last_file = table[FILE].groupby([ids, *(table[name] for name in text_columns)]).transform("last")
    reasons = table.get(LEFT_OUT, ids.str[:0])
    return table.assign(
        **{LEFT_OUT: reasons.mask((ids != "") & (last_file != table[FILE]), "repeated in a later file")}
    )
