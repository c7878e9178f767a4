"""Formats that casekit does not read, and how to save each as one that it does."""

import re
from pathlib import Path

from casekit.errors import InputError
from casekit.tables.decoding import inner_suffix

_SPREADSHEET = "Open it in a spreadsheet program and save it as .xlsx."
_BY_SUFFIX = {
    ".sav .zsav .por": "an SPSS file. In SPSS, choose File > Export > CSV Data, with value labels in place of values.",
    ".dta": "a Stata file. In Stata, run: export delimited using data.csv",
    ".sas7bdat .xpt": 'a SAS file. In SAS, run: proc export data=NAME outfile="data.csv" dbms=csv; run;',
    ".rds .rda .rdata": 'an R file. Load it in R, and run: write.csv(NAME, "data.csv", row.names = FALSE, na = "")',
    ".xls .xlsb": f"an older or binary Excel workbook. {_SPREADSHEET}",
    ".ods .fods": f"an OpenDocument spreadsheet. {_SPREADSHEET}",
    ".numbers": "a Numbers file. In Numbers, choose File > Export To > Excel.",
    ".html .htm .mht .mhtml": f"a web page. {_SPREADSHEET}",
    ".xml": f"XML. {_SPREADSHEET}",
    ".dbf": f"a dBase table. {_SPREADSHEET}",
    ".mdb .accdb": "an Access database. In Access, select the table and choose External Data > Export > Excel.",
    ".sqlite .sqlite3 .db .duckdb": "a database. Export the table as .csv, with its header.",
    ".feather .arrow": "an Arrow file. Load it in Python, and save it as .parquet or pass it to casekit.from_frame.",
    ".pkl .pickle": "a pickle. Load it in Python, and save it as .parquet or pass it to casekit.from_frame.",
}
_WORKBOOKS = (".xls", ".xlsx", ".xlsm")
_HEAD_BYTES = 512
# Web applications give these a workbook's name, since Excel opens them all the same.
_BY_CONTENT = {
    rb"(\xef\xbb\xbf|\xff\xfe)?\s*(<|MIME-Version)": f"HTML or XML under a workbook's name. {_SPREADSHEET}",
    rb"\xd0\xcf\x11\xe0": "an older Excel workbook, or has a password. Open it and save it as .xlsx, without one.",
}


def refuse_other_format(path: Path) -> None:
    """Raise if the file is in a known format that casekit does not read."""
    suffix = inner_suffix(path)
    found = [advice for suffixes, advice in _BY_SUFFIX.items() if suffix in suffixes.split()]
    if suffix in _WORKBOOKS:
        head = _head(path)
        found = [advice for start, advice in _BY_CONTENT.items() if re.match(start, head)] + found
    if found:
        raise InputError(f"casekit cannot read {path}: it is {found[0]}")


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES)
    except OSError:  # whatever reads the file says why
        return b""
