"""The report's tables as CSV and LaTeX, and its figures as SVG and PDF."""

import io
import re
from collections.abc import Iterable, Iterator

import pyarrow as pa
import vl_convert

from casekit.display import Table, plain
from casekit.report.contents import Report
from casekit.report.figures import rates_figure
from casekit.tables.writing import write_csv

_NAME_CHARS = 60
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # which would be read as arguments of the line's end before them
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "−": "$-$",
    }
)


def exported(report: Report) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content."""
    tables = [table for section in report.headed for table in section.tables]
    for name, table in zip(_file_names(table.title for table in tables), tables, strict=True):
        yield f"tables/{name}.csv", _as_csv(table)
        yield f"tables/{name}.tex", as_latex(table).encode()

    drawn = [*filter(None, map(rates_figure, tables)), *(item for section in report.headed for item in section.figures)]
    names = _file_names(figure.title for figure in drawn)
    for name, figure in zip(names, drawn, strict=True):
        yield f"figures/{name}.svg", figure.svg.encode()
        yield f"figures/{name}.pdf", vl_convert.svg_to_pdf(figure.svg)
    captions = [f"{name}: {plain(figure.caption)}\n" for name, figure in zip(names, drawn, strict=True)]
    yield "figures/captions.txt", "".join(captions).encode()


def as_latex(table: Table) -> str:
    """A `tabular`, which needs no package."""

    def line(cells: list[str]) -> str:
        return " & ".join(plain(cell).translate(_LATEX) for cell in cells) + r" \\"

    columns = "l" * table.names + "r" * (len(table.headers) - table.names)
    title = plain(table.title).translate(_LATEX)
    head = [f"% {title}", rf"\begin{{tabular}}{{{columns}}}", r"\hline", line(table.headers), r"\hline"]
    return "\n".join([*head, *map(line, table.rows), r"\hline", r"\end{tabular}", ""])


def _as_csv(table: Table) -> bytes:
    file = io.BytesIO()
    write_csv(pa.table([list(column) for column in zip(*table.rows, strict=True)], names=table.headers), file)
    return file.getvalue()


def _file_names(titles: Iterable[str]) -> list[str]:
    """From each title's first words, without its remarks."""
    names: list[str] = []
    for title in titles:
        words = re.findall(r"[a-z0-9]+", re.split(r"[:(]|, (?:among|with|whose) ", title)[0].lower())
        name = "-".join(words).removeprefix("the-")[:_NAME_CHARS] or "table"
        names.append(f"{name}-{len(names)}" if name in names else name)
    return names
