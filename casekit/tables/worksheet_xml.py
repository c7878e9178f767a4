"""Setting cells in a worksheet's XML."""

import re
from typing import Any

from lxml import etree
from openpyxl.formula.translate import Translator
from openpyxl.utils import coordinate_to_tuple, get_column_letter
from openpyxl.worksheet.cell_range import CellRange

from casekit.tables.cells import PaddedNumber, cell_text

_KEEP_SPACES = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}


class Worksheet:
    """Rows and columns count from 1."""

    def __init__(self, xml: bytes) -> None:
        self._root = parse(xml)
        self._last_column = 1
        self._namespace = etree.QName(self._root).namespace
        self.lost_a_formula = False
        self._rows = {}
        number = 0
        for row in self._root.iterfind("{*}sheetData/{*}row"):
            number = int(row.get("r", number + 1))
            self._rows[number] = row
        self._merged = [(CellRange(merge.get("ref")), merge) for merge in self._root.iterfind(".//{*}mergeCell")]
        self._arrays = [(CellRange(f.get("ref")), f) for f in self._root.iterfind(".//{*}f[@t='array'][@ref]")]

    def set(self, row: int, column: int, value: Any) -> None:
        """The cell keeps its style. Text is never a formula."""
        self._unmerge(row, column)
        cell = self._cell(row, column)
        formulas = [formula for cells, formula in self._arrays if _holds(cells, row, column)] + cell.findall("{*}f")
        for formula in formulas:
            self._remove(formula)
        self._empty(cell)
        if isinstance(value, PaddedNumber):
            value = float(value)
        if isinstance(value, int | float):
            if isinstance(value, bool):
                cell.set("t", "b")
            etree.SubElement(cell, self._tag("v")).text = cell_text(value + 0)
        elif cell_text(value):  # a spreadsheet counts a text of no length as a filled cell
            cell.set("t", "inlineStr")
            inline = etree.SubElement(cell, self._tag("is"))
            etree.SubElement(inline, self._tag("t"), _KEEP_SPACES).text = escaped(cell_text(value))
        self._last_column = max(self._last_column, column)

    @property
    def filter(self) -> Any:
        """Its own `autoFilter`, or None. A table keeps one in its own part."""
        return self._root.find("{*}autoFilter")

    def xml(self) -> bytes:
        if (dimension := self._root.find("{*}dimension")) is not None:  # it may have been empty, or whole columns
            last_column = max([self._last_column, *map(_last_column, self._rows.values())])
            dimension.set("ref", f"A1:{get_column_letter(last_column)}{max(self._rows)}")
        return serialise(self._root)

    def _tag(self, name: str) -> str:
        return f"{{{self._namespace}}}{name}"

    def _cell(self, number: int, column: int) -> Any:
        """Made if it is missing, since empty cells are not stored."""
        row = self._rows[number]
        place = 0
        last = 0
        for cell in row.iterfind("{*}c"):
            last = coordinate_to_tuple(cell.get("r"))[1] if "r" in cell.attrib else last + 1
            if last >= column:
                break
            place += 1
        if last != column:
            row.attrib.pop("spans", None)
            row.insert(place, etree.Element(self._tag("c")))
        row[place].set("r", f"{get_column_letter(column)}{number}")
        return row[place]

    def _empty(self, cell: Any) -> None:
        cell[:] = []
        for name in set(cell.attrib) - {"r", "s"}:
            del cell.attrib[name]

    def _unmerge(self, row: int, column: int) -> None:
        """One row of a merged range cannot differ from the others, so each filled row gets the value for itself."""
        for cells, merge in [entry for entry in self._merged if _holds(entry[0], row, column)]:
            if cells.min_row == cells.max_row:
                continue
            first = self._cell(cells.min_row, cells.min_col)
            for number in range(cells.min_row + 1, cells.max_row + 1):
                if number in self._rows and any(len(cell) for cell in self._rows[number]):
                    cell = self._cell(number, cells.min_col)
                    cell.attrib.update({name: first.get(name) for name in ("s", "t") if name in first.attrib})
                    cell[:] = [etree.fromstring(etree.tostring(part)) for part in first if part.tag != self._tag("f")]
            self._merged.remove((cells, merge))
            merges = merge.getparent()
            merges.remove(merge)
            merges.set("count", str(len(merges)))
            if not len(merges):
                self._root.remove(merges)

    def _remove(self, formula: Any) -> None:
        """A shared formula is written only in its first cell, so the others then get it spelt out."""
        if (cell := formula.getparent()) is None:
            return
        if formula.get("t") == "shared" and formula.text:
            translator = Translator(f"={formula.text}", cell.get("r"))
            for other in self._root.findall(f".//{{*}}f[@si='{int(formula.get('si'))}']"):
                other.attrib.clear()
                other.text = translator.translate_formula(other.getparent().get("r"))[1:]
        cell.remove(formula)
        self.lost_a_formula = True


def escaped(text: str) -> str:
    """With the characters that XML cannot hold spelt as Excel does."""
    return re.sub(r"[\x00-\x08\x0b-\x1f]|_(?=x00[0-9A-Fa-f]{2}_)", lambda mark: f"_x{ord(mark[0]):04X}_", text)


def parse(xml: bytes) -> Any:
    return etree.fromstring(xml, etree.XMLParser(huge_tree=True, resolve_entities=False))


def serialise(root: Any) -> bytes:
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)


def _last_column(row: Any) -> int:
    cells = row.findall("{*}c")
    return coordinate_to_tuple(cells[-1].get("r"))[1] if cells and "r" in cells[-1].attrib else len(cells)


def _holds(cells: CellRange, row: int, column: int) -> bool:
    return cells.min_row <= row <= cells.max_row and cells.min_col <= column <= cells.max_col
