"""`init` and `judge` on tickets in awkward shapes: python -m benchmarks.product.shapes DATA"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import casekit
from benchmarks.common import data_folder


def figures(path: Path, expected: dict[str, Any], folder: Path) -> dict[str, Any]:
    try:
        study = casekit.load(casekit.init(path, folder / "corpus.yaml", force=True).path)
    except casekit.InputError as error:
        return {"refusal": str(error)[-60:]}
    study.judge()
    rows = study.rows()
    wrong = rows["id"].isin(expected["wrong"])
    flagged = rows["verdict"] == "unsupported"
    foreign = rows["id"].isin(expected.get("foreign_ids", []))
    return {
        "rows": len(study.corpus) == expected["rows"],
        "classes": len(study.corpus.rubric.classes) == expected["classes"],
        "labels": len(rows) == expected.get("labels", len(rows)),
        "wrong": len(expected["wrong"]),
        "in the worst 15": int(wrong[rows["support"].rank(method="first") <= 15].sum()),
        "flagged": int(flagged.sum()),
        "rightly": int((flagged & wrong).sum()),
        "foreign flagged": int((flagged & foreign).sum()),
    }


if __name__ == "__main__":
    shapes = data_folder() / "shapes"
    table = {}
    for name, expected in json.loads((shapes / "expected.json").read_text()).items():
        with TemporaryDirectory() as scratch:
            table[name] = figures(shapes / name, expected, Path(scratch))
    print(pd.DataFrame(table).T.fillna("").to_string())
