"""The report's tables as CSV and LaTeX, and its figures as SVG and, with the extra `pdf`, as PDF."""

import re
from collections.abc import Iterable, Iterator

from casekit.display import Table, plain
from casekit.extras import missing_extra
from casekit.report.bundle.latex import as_latex, document
from casekit.report.bundle.numbers import as_csv
from casekit.report.contents import Report
from casekit.report.figures import rates_figure

_NAME_CHARS = 60


def named_tables(report: Report) -> dict[str, Table]:
    """By the names of their files."""
    tables = [table for section in report.headed for table in section.tables]
    return dict(zip(_file_names(table.title for table in tables), tables, strict=True))


def without_pdfs() -> str | None:
    """What to tell the user, if the figures cannot be written as PDF."""
    return missing_extra("pdf", "The bundle's figures are SVG only. Writing them as PDF too")


def exported(report: Report) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content."""
    tables = named_tables(report)
    for name, table in tables.items():
        yield f"tables/{name}.csv", as_csv(table)
        yield f"tables/{name}.tex", as_latex(table).encode()
    yield "tables/all-tables.tex", document(tables).encode()

    drawn = [*filter(None, map(rates_figure, tables.values()))]
    drawn += [figure for section in report.headed for figure in section.figures]
    names = _file_names(figure.title for figure in drawn)
    for name, figure in zip(names, drawn, strict=True):
        yield f"figures/{name}.svg", figure.svg.encode()
        if not without_pdfs():
            import vl_convert

            yield f"figures/{name}.pdf", vl_convert.svg_to_pdf(figure.svg)
    captions = [f"{name}: {plain(figure.caption)}\n" for name, figure in zip(names, drawn, strict=True)]
    yield "figures/captions.txt", "".join(captions).encode()


def _file_names(titles: Iterable[str]) -> list[str]:
    """From each title's first words, without its remarks."""
    names: list[str] = []
    for title in titles:
        words = re.findall(r"[a-z0-9]+", re.split(r"[:(]|, (?:among|with|whose) ", title)[0].lower())
        name = "-".join(words).removeprefix("the-")[:_NAME_CHARS] or "table"
        names.append(f"{name}-{len(names)}" if name in names else name)
    return names
