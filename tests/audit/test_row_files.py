"""Texts stay inert in the terminal and in files of rows."""

import openpyxl
import pandas as pd


def test_text_stays_text(cli, voted):
    output = cli("audit", "--rows", "r.csv", "--by", "class", color=True)
    assert "[/x]" in output
    assert "\x1b[2J" not in output

    rows = pd.read_csv("r.csv", keep_default_na=False).head(4)
    assert rows["text"][0].startswith("'=1+1")
    assert rows["acceptable"].tolist() == ["Waste|Trees", "Trees", "", "[]"]
    assert rows["route"].tolist() == ["person", "auto", "", "person"]

    cli("audit", "--rows", "r.xlsx")
    cell = openpyxl.load_workbook("r.xlsx").active["B2"]
    assert cell.data_type == "s"
    assert cell.value.startswith("=1+1")
