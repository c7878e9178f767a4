"""A table as LaTeX that fits an article's page, whatever its names."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import ceil

from casekit.display import Table, plain
from casekit.report.lettering import ems

_PACKAGES = r"\usepackage[T1]{fontenc} \usepackage{array,booktabs,longtable}"

# Lengths are in ems of \footnotesize.
_PAGE = 38.5  # the text of `article`, at 10, 11 or 12 points
_GAP = 0.8
_NARROWEST_NAMES = 9.0
_LONGEST_CELL = 200.0  # a row cannot break across pages
_MOST_LINES = 35  # a longer table may not fit on a page with its caption

_ESCAPES = (
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # which would be read as arguments of the line's end before them
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "`": r"\textasciigrave{}",
        "−": "$-$",
    }
)
# Latin-1, Latin Extended-A without the letters that T1 lacks, Romanian's commas, and common punctuation.
_IN_T1 = re.compile(r"(?![ĦħĸĿŀŉŦŧſ\xad])[ -~\xa1-\u017eȘșȚț–—‘’‚“”„†‡•…‰‹›€™−]")
_STAND_IN = r"\providecommand{\unicodechar}[1]{[U+#1]}"
_STAND_IN_NOTE = "% Characters that T1 lacks are printed as their numbers. The CSV file has them as they are."


def as_latex(table: Table) -> str:
    """A `tabular`, or a `longtable` if it is long. One that is too wide comes in parts, which repeat its names."""
    header, *rows = [[*map(_shortened, row)] for row in [table.headers, *table.rows]]
    parts = _parts(header, rows, table.names)
    heights = [max(ceil(_width(row[i]) / width) for i, width in part.items()) for part in parts for row in rows]
    is_long = sum(heights) + 3 * len(parts) > _MOST_LINES
    body = "\n\\par\\medskip\n".join(_part(header, rows, part, table.names, is_long) for part in parts)
    opening = [f"% {plain(table.title)}", f"% Needs {_PACKAGES}"]
    if r"\unicodechar" in body:
        opening += [_STAND_IN_NOTE, _STAND_IN]
    return "\n".join([*opening, rf"{{\footnotesize\setlength{{\tabcolsep}}{{{_GAP / 2}em}}%", body, r"\par}", ""])


def document(names: Iterable[str]) -> str:
    """One that shows the tables of these names."""
    tables = [rf"\subsection*{{{name}}}\input{{{name}.tex}}" for name in names]
    return "\n".join([r"\documentclass{article}", _PACKAGES, r"\begin{document}", *tables, r"\end{document}", ""])


def _parts(header: Sequence[str], rows: Sequence[Sequence[str]], names: int) -> list[dict[int, float]]:
    """Each part's columns and their widths. Names and headers wrap, and numbers do not."""
    least = []
    most = []
    for i, title in enumerate(header):
        cells = max([1.0, *(_width(row[i]) for row in rows)])
        unwrapped = max([cells, *map(_width, title.split())])
        least.append(min(unwrapped, _NARROWEST_NAMES if i < names else _PAGE / 3))
        most.append(max(unwrapped, _width(title)) if i < names else least[i])

    repeated = [*range(min(names, 2))]
    parts = [[*repeated]]
    for i in range(len(repeated), len(header)):
        if sum(least[j] + _GAP for j in parts[-1]) + least[i] > _PAGE:
            parts.append([*repeated])
        parts[-1].append(i)
    return [_widened({i: least[i] for i in part}, most) for part in parts]


def _widened(widths: dict[int, float], most: Sequence[float]) -> dict[int, float]:
    """The room that is left is shared evenly among the columns that can use it."""
    spare = _PAGE - sum(widths.values()) - _GAP * (len(widths) - 1)
    extra = {}
    for done, i in enumerate(sorted(widths, key=lambda i: most[i] - widths[i])):
        extra[i] = min(most[i] - widths[i], spare / (len(widths) - done))
        spare -= extra[i]
    return {i: width + extra[i] for i, width in widths.items()}


def _part(
    header: Sequence[str], rows: Sequence[Sequence[str]], widths: dict[int, float], names: int, is_long: bool
) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(_escaped(cells[i], width) for i, width in widths.items()) + r" \\"

    columns = "".join(
        rf">{{\ragged{'right' if i < names else 'left'}\arraybackslash}}p{{{width + 0.01:.2f}em}}"
        for i, width in widths.items()
    )
    head = [r"\toprule", line(header), r"\midrule"]
    if is_long:
        opening = [rf"\begin{{longtable}}[l]{{@{{}}{columns}@{{}}}}", *head, r"\endhead", r"\bottomrule", r"\endfoot"]
        return "\n".join([*opening, *map(line, rows), r"\end{longtable}"])
    opening = [rf"\noindent\begin{{tabular}}{{@{{}}{columns}@{{}}}}", *head]
    return "\n".join([*opening, *map(line, rows), r"\bottomrule", r"\end{tabular}"])


def _shortened(cell: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", plain(cell)).split())
    fitting = sum(width <= _LONGEST_CELL for width in accumulate(map(_width, text)))
    return text if fitting == len(text) else f"{text[:fitting]}…"


def _width(text: str) -> float:
    return sum(ems(char if _IN_T1.match(char) else f"[U+{ord(char):04X}]") for char in text)


def _escaped(text: str, width: float) -> str:
    words = " ".join(_breakable(word, width) for word in text.split())
    return re.sub(r"([-,'])(?=\1)", r"\1{}", words)  # or two of them would become another sign


def _breakable(word: str, width: float) -> str:
    """One that is wider than its column may break after an underscore or a slash, or failing that anywhere."""
    if _width(word) <= width or len(word) == 1:
        return "".join(map(_character, word))
    pieces = re.split(r"(?<=[_/])(?=.)", word)
    return r"\allowbreak{}".join(_breakable(piece, width) for piece in (pieces if pieces[1:] else word))


def _character(char: str) -> str:
    return _ESCAPES.get(char, char) if _IN_T1.match(char) else rf"\unicodechar{{{ord(char):04X}}}"
