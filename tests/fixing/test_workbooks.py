"""A corrected workbook still sorts as one table, and recalculates."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

import casekit
from tests.support import planted

FRAME = planted.corpus(60, flips=0.2)[["text", "label", "truth"]]


@pytest.fixture
def book(write):
    write(data="in.xlsx", **planted.PLAIN)
    book = openpyxl.Workbook()
    for row in [list(FRAME.columns), *FRAME.to_numpy().tolist()]:
        book.active.append(row)
    return book


def fixed(book, edit=lambda content: content):
    book.save("saved.xlsx")
    with zipfile.ZipFile("saved.xlsx") as saved, zipfile.ZipFile("in.xlsx", "w") as edited:
        for name in saved.namelist():
            edited.writestr(name, edit(saved.read(name)))
    casekit.load().fix("out.xlsx", accept="panel")
    return openpyxl.load_workbook("out.xlsx")


def test_the_filter_takes_in_the_added_columns(book):
    book.active.auto_filter.ref = "A1:C61"
    assert fixed(book).active.auto_filter.ref == "A1:E61"
    assert b"!$A$1:$E$61" in zipfile.ZipFile("out.xlsx").read("xl/workbook.xml")


@pytest.mark.parametrize(("note", "between"), [(None, []), ("E9", ["Column4", "Column5"])])
def test_the_table_takes_them_in_and_its_columns_match_its_header(book, note, between):
    book.active.add_table(Table(displayName="cases", ref="A1:C61"))
    if note:
        book.active[note] = "a note"
    sheet = fixed(book).active
    table = sheet.tables["cases"]
    names = [*FRAME.columns, *between, "casekit_previous_label", "casekit_source"]
    assert table.column_names == [cell.value for cell in sheet[1]] == names
    assert table.ref == table.autoFilter.ref == sheet.dimensions


def test_a_second_table_in_the_way_is_refused(book):
    book.active["E1"], book.active["E2"] = "team", "north"
    book.active.add_table(Table(displayName="cases", ref="A1:C61"))
    book.active.add_table(Table(displayName="teams", ref="E1:E2"))
    with pytest.raises(casekit.InputError, match="--no-columns"):
        fixed(book)


def test_formulas_are_recalculated_on_opening(book):
    book.create_sheet("totals")["A1"] = '=COUNTIF(Sheet!B:B,"Waste")'
    fixed(book, lambda content: re.sub(rb"<calcPr[^>]*>", b"", content))
    assert b'<calcPr fullCalcOnLoad="1"' in zipfile.ZipFile("out.xlsx").read("xl/workbook.xml")


@pytest.mark.parametrize("dimension", [b"", b"A:B", b"1:3"])
def test_any_dimension_will_do(book, dimension):
    fixed(book, lambda content: content.replace(b'dimension ref="A1:C61"', b'dimension ref="%s"' % dimension))
    sheet = openpyxl.load_workbook("out.xlsx", read_only=True).active
    assert sheet.calculate_dimension() == "A1:E61"
    assert [row[1] for row in sheet.values][1:] == FRAME["truth"].tolist()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_gives_a_message_and_no_file(write):
    write(planted.corpus(3000), **planted.PLAIN)
    limited = (
        "import resource, signal; from casekit.cli import main; signal.signal(signal.SIGXFSZ, signal.SIG_IGN);"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)); main(['audit', '--rows', 'x.xlsx'])"
    )
    run = subprocess.run([sys.executable, "-B", "-c", limited], capture_output=True, text=True)
    assert (run.returncode, "Traceback" in run.stderr, "Cannot write x.xlsx" in run.stderr) == (2, False, True)
    assert not list(Path().glob("x.xlsx*"))
