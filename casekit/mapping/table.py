"""Writing mapping.csv, for a spreadsheet."""

import codecs
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from casekit.corpus.mapping_file import SPLIT_MARK, Line
from casekit.files import whole_stream
from casekit.tables.layout import Layout
from casekit.tables.names import fold_header
from casekit.tables.table import as_text, detect_layout, plain_records
from casekit.tables.writing import write_csv

_READ_BACK = ["group", "category", "class"]


def write_mapping(
    path: Path, added: Sequence[dict[str, Any]], earlier: Path, lines: Sequence[Line], inputs: Sequence[Path]
) -> None:
    """The `added` lines, and below them the table in `earlier`, which has these `lines`, with all its columns."""
    columns = ["group", "category", "rows", "class", "agree", "proposed", "examples"]
    columns += ["title"] if any(line["title"] for line in added) else []
    # A percentage is a number to Excel in every country. In some, 0.5 is a date.
    shares = ["" if line["agree"] is None else f"{line['agree']:.0%}" for line in added]
    table = pd.DataFrame(added, columns=columns).assign(agree=shares).astype("str")

    layout = detect_layout(earlier, Layout(wanted=_READ_BACK[1:], empty=()))
    if records := list(plain_records(earlier, layout)):
        kept = as_text(pd.DataFrame(records, dtype=object), str(earlier))
        theirs = {fold_header(name): name for name in reversed(kept.columns)}
        if not {"category", "class"} <= theirs.keys():  # an official table's two columns
            cells = [(line.group, line.category, SPLIT_MARK.join(line.classes)) for line in lines]
            kept, theirs = pd.DataFrame(cells, columns=_READ_BACK), {}
        table = table.rename(columns=theirs)
        table = pd.concat([table, kept]).fillna("")[list(dict.fromkeys([*kept, *table] if theirs else table))]

    with whole_stream(path, [source for source in inputs if source.resolve() != path.resolve()]) as file:
        file.write(codecs.BOM_UTF8)  # without it, Excel assumes its own encoding
        separator = layout.delimiter if earlier.suffix.lower() == ".csv" else None
        write_csv(pa.Table.from_pandas(table.astype("str"), preserve_index=False), file, separator or ",")
