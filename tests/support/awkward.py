"""The same rows saved in every format, with the habits that a rewrite would lose.

Each writer takes the rows and a seeded generator, and returns the file's bytes. Given the same seed and other labels,
it writes a file that differs in those labels alone.
"""

import csv
import datetime
import gzip
import io
import json
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.worksheet.datavalidation import DataValidation

from tests.support.planted import CLASSES

NOTES = ["", "007", "  indented", "a\rb", "two\r\nlines", '5" pipe', "=1+1", "-x", "@desk", "é; ü, |", "\t", "[1, 2]"]


def delimited(rows, rng):
    mark, end = rng.choice([",", ";", "\t", "|"]), rng.choice(["\n", "\r\n"])

    def line(cells):
        quoted = [rng.random() < 0.3 or any(special in cell for special in f'{mark}"\r\n') for cell in cells]
        return mark.join('"' + c.replace('"', '""') + '"' if q else c for c, q in zip(cells, quoted, strict=True))

    header = ["id", "note", "text", "", "label", "note", "last"]
    lines = [*rng.choice([[], ['"Requêtes" 2026', ""]]), mark.join(header)]
    for row in rows:
        cells = [row["id"], rng.choice(NOTES), row["text"], "x", row["label"], rng.choice(NOTES), "", ""]
        lines += [line(cells[: rng.choice([7] * 20 + [5, 8])]), *rng.choice([[]] * 20 + [[""], [mark * 6]])]
    text = end.join(lines) + rng.choice(["", end])
    return text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


def gzipped(rows, rng):
    return gzip.compress(delimited(rows, rng))


def _record(row, rng):
    """With numbers that a float would round, and spacing that no library writes."""
    gap, text = rng.choice(["", " ", "  "]), json.dumps(row["text"], ensure_ascii=rng.random() < 0.5)
    note = json.dumps(rng.choice(NOTES))
    return (
        f'{{"id":{gap}"{row["id"]}","sum": 1.10,{gap}"big": 12345678901234567890.5e0, "text" : {text}, '
        f'"meta": {{"note": {note}, "label":{gap}"{row["label"]}"{gap}}}}}'
    )


def json_lines(rows, rng):
    return "".join(_record(row, rng) + rng.choice(["\n", "\r\n", "\n\n"]) for row in rows).encode()


def json_document(rows, rng):
    before, after = rng.choice([("[", "]"), ('{"total": 1E2,\n "rows": [\n', "\n]}\n")])
    return (before + ",\n  ".join(_record(row, rng) for row in rows) + after).encode()


def pandas_json(rows, rng):
    return pd.DataFrame(rows).to_json(orient=rng.choice(["columns", "index", "split", "table"])).encode()


def parquet(rows, rng):
    kinds = pd.CategoricalDtype(rng.sample(CLASSES, len(CLASSES)), ordered=True)
    frame = pd.DataFrame(rows).astype({"label": kinds}).assign(sum=Decimal("1.10"), day=datetime.date(2026, 1, 2))
    out = io.BytesIO()
    pq.write_table(pa.Table.from_pandas(frame), out, row_group_size=rng.choice([7, 1000]))
    return out.getvalue()


def workbook(rows, rng):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["=1+1"])
    sheet = book.create_sheet("cases")
    for row in [["A title"], [], ["id", "text", "label", "note"]]:
        sheet.append(row)
    for row in rows:
        note = rng.choice([None, 1.1, "=A4", CellRichText(["plain ", TextBlock(InlineFont(b=True), "bold")])])
        sheet.append([row["id"], row["text"].replace("\r", "_x000D_"), row["label"], note])
    sheet.add_data_validation(DataValidation(type="list", formula1='"a,b"', sqref="C4:C99"))
    chart = BarChart()
    chart.add_data(Reference(sheet, min_col=4, min_row=4, max_row=9))
    sheet.add_chart(chart, "J1")
    book.save(out)
    return out.getvalue()


def _label_studio_task(row, rng):
    def annotation(topic):
        controls = [("topic", topic), ("mood", rng.choice(["calm", "angry"]))]
        results = [{"from_name": name, "type": "choices", "value": {"choices": [value]}} for name, value in controls]
        return {"result": rng.sample(results, 2)}

    annotations = [annotation(row["label"]) for _ in range(rng.choice([1, 2]))]
    return {
        "id": row["id"],
        "data": {"text": row["text"]},
        "annotations": annotations,
        "predictions": [annotation("x")],
    }


def label_studio(rows, rng):
    return json.dumps([_label_studio_task(row, rng) for row in rows], indent=1).encode()


def label_studio_csv(rows, rng):
    """A row for each annotation, of a taxonomy."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(["annotation_id", "annotator", "id", "lead_time", "topic", "text"])
    for i, row in enumerate(rows):
        path = json.dumps([{"taxonomy": [[f"Above {row['label']}", row["label"]]]}])
        writer.writerows([f"{i}{who}", who, row["id"], "2.50", path, row["text"]] for who in range(rng.choice([1, 3])))
    return out.getvalue().encode()


def argilla_parquet(rows, rng):
    records = [
        {
            "id": row["id"],
            "text": row["text"],
            "comment.responses": [f"a remark {rng.random()}"],
            "topic.suggestion": "Noise",
            "topic.responses": [row["label"]],
            "topic.responses.status": ["submitted"],
        }
        for row in rows
    ]
    return pd.DataFrame(records).to_parquet()


def prodigy(rows, rng):
    options = [{"id": number, "text": name} for number, name in enumerate(CLASSES)]
    task = {"_task_hash": 1, "options": options, "answer": "accept"}
    records = [task | {"id": row["id"], "text": row["text"], "accept": [CLASSES.index(row["label"])]} for row in rows]
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def doccano(rows, rng):
    return "".join(json.dumps(row | {"label": [row["label"]]}) + "\n" for row in rows).encode()


# Each writer with its file's suffix and its label's column.
WRITERS = {
    delimited: (".csv", "label"),
    gzipped: (".csv.gz", "label"),
    json_lines: (".jsonl", "meta.label"),
    json_document: (".json", "meta.label"),
    pandas_json: (".json", "label"),
    parquet: (".parquet", "label"),
    workbook: (".xlsx", "label"),
    label_studio: (".json", "topic"),
    label_studio_csv: (".csv", "topic"),
    argilla_parquet: (".parquet", "label"),
    prodigy: (".jsonl", "label"),
    doccano: (".jsonl", "label"),
}
