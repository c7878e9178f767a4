"""Reading a report, without a browser."""

import re
from pathlib import Path

import pandas as pd
from selectolax.lexbor import LexborHTMLParser


def read():
    return LexborHTMLParser(Path("report.html").read_text("utf-8"))


def words(node):
    return " ".join(node.text().split())


def numbers(pattern, text):
    found = re.search(pattern, text)
    return found and [int(group.replace(",", "")) for group in found.groups()]


def table(page, title):
    for details in page.css("details"):
        if re.match(title, words(details.css_first("summary"))) and details.css("table"):
            rows = [[words(cell) for cell in row.css("td")] for row in details.css("tbody tr")]
            return pd.DataFrame(rows, columns=[words(cell) for cell in details.css("th")])
    return pd.DataFrame()
