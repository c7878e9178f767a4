"""A workbook's zip with one sheet edited, and the few other parts that must follow that sheet."""

import re
import zipfile
from collections.abc import Sequence
from typing import IO, Any

from lxml import etree
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils import get_column_letter, range_boundaries

from casekit.errors import InputError
from casekit.tables.worksheet_xml import Worksheet, escaped, parse, serialise

_CALCULATION_CHAIN = "calcChain.xml"
_CHAIN_MENTION = re.compile(rb"<[^<>]*calcChain\.xml[^<>]*/>")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_LAST_COLUMN = re.compile(r"(?<=:)(\$?)[A-Z]+(?=\$?\d*$)")
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")  # the schema's order


class Package:
    """`sheet` is the one that is edited. It is the zip's `part`, and the workbook's sheet `number`, from 0."""

    def __init__(self, archive: zipfile.ZipFile, part: str, number: int, where: str) -> None:
        self.sheet = Worksheet(archive.read(part))
        self._archive = archive
        self._part = part
        self._number = number
        self._where = where
        self._edited: dict[str, Any] = {}

    def widen_ranges(self, header_row: int, header: Sequence[str]) -> None:
        """Take the filter and the table as far as this header. Columns outside them are not sorted with their rows."""
        if _starts_at(self.sheet.filter, header_row) and _ends_before(self.sheet.filter, len(header)):
            _widen(self.sheet.filter, len(header))
            for name in self._open(self._workbook).iterfind(".//{*}definedName[@name='_xlnm._FilterDatabase']"):
                if name.get("localSheetId") == str(self._number):
                    name.text = _widened(name.text, len(header))

        tables = {part: parse(self._archive.read(part)) for part in self._table_parts()}
        for part in [part for part, table in tables.items() if _starts_at(table, header_row)]:
            left, top, _, bottom = range_boundaries(tables[part].get("ref"))
            for other in (table for name, table in tables.items() if name != part):
                other_left, other_top, _, other_bottom = range_boundaries(other.get("ref"))
                if left < other_left <= len(header) and other_top <= bottom and top <= other_bottom:
                    raise InputError(
                        f"{self._where}: a second table stands where casekit's columns would join the first. "
                        "Move it to another sheet, or add --no-columns."
                    )
            self._widen_table(self._open(part), header_row, header)

    def write(self, out: IO[bytes]) -> None:
        sheets = [name for name in self._archive.namelist() if "worksheets/" in name]
        if any(_FORMULA.search(self._archive.read(name)) for name in sheets):
            self._ask_for_recalculation()

        with zipfile.ZipFile(out, "w") as copy:
            for entry in self._archive.infolist():
                name = entry.filename
                if name == self._part:
                    content = self.sheet.xml()
                elif name in self._edited:
                    content = serialise(self._edited[name])
                else:
                    content = self._archive.read(entry)
                # Excel calls a file damaged if its chain names a cell with no formula, but rebuilds a missing chain.
                if self.sheet.lost_a_formula and name.endswith(_CALCULATION_CHAIN):
                    continue
                if self.sheet.lost_a_formula and name.endswith(("[Content_Types].xml", "workbook.xml.rels")):
                    content = _CHAIN_MENTION.sub(b"", content)
                copy.writestr(name, content, entry.compress_type)

    @property
    def _workbook(self) -> str:
        relations = get_dependents(self._archive, "_rels/.rels")
        return next(link.target for link in relations if link.Type.endswith("/officeDocument"))

    def _open(self, part: str) -> Any:
        if part not in self._edited:
            self._edited[part] = parse(self._archive.read(part))
        return self._edited[part]

    def _table_parts(self) -> list[str]:
        relations = get_rels_path(self._part)
        if relations not in self._archive.namelist():
            return []
        return [link.target for link in get_dependents(self._archive, relations) if link.Type.endswith("/table")]

    def _widen_table(self, table: Any, header_row: int, header: Sequence[str]) -> None:
        """Each of a table's columns needs a name of its own, which its header cell must hold too."""
        columns = table.find("{*}tableColumns")
        for number in range(range_boundaries(table.get("ref"))[2] + 1, len(header) + 1):
            name = header[number - 1]
            if not name or name.lower() in {column.get("name").lower() for column in columns}:
                name = f"{name or 'Column'}{number}"
            self.sheet.set(header_row, number, name)
            column_id = 1 + max(int(column.get("id")) for column in columns)
            etree.SubElement(columns, columns[0].tag, id=str(column_id), name=escaped(name))
        columns.set("count", str(len(columns)))
        _widen(table, len(header))

    def _ask_for_recalculation(self) -> None:
        """A formula's stored value is from the labels as they were."""
        workbook = self._open(self._workbook)
        if (settings := workbook.find("{*}calcPr")) is None:
            settings = etree.Element(etree.QName(etree.QName(workbook).namespace, "calcPr"))
            earlier = list(workbook.iterchildren(*(f"{{*}}{name}" for name in _BEFORE_CALCULATION)))
            earlier[-1].addnext(settings)
        settings.set("fullCalcOnLoad", "1")


def _starts_at(cells: Any, row: int) -> bool:
    """A range of whole columns starts at the first row."""
    return cells is not None and bool(cells.get("ref")) and (range_boundaries(cells.get("ref"))[1] or 1) == row


def _ends_before(cells: Any, column: int) -> bool:
    return (range_boundaries(cells.get("ref"))[2] or column) < column


def _widen(cells: Any, last_column: int) -> None:
    """A filter or a table, with the filter and the sorting that it holds."""
    for element in [cells, *cells.iterdescendants("{*}autoFilter", "{*}sortState")]:
        if _ends_before(element, last_column):
            element.set("ref", _widened(element.get("ref"), last_column))


def _widened(reference: str, last_column: int) -> str:
    return _LAST_COLUMN.sub(rf"\g<1>{get_column_letter(last_column)}", reference)
