"""A corpus that grows by a file a month."""

from pathlib import Path

import pandas as pd

from tests.support import planted
from tests.support.planted import month


def test_files_in_any_form_overlap_and_only_new_texts_are_bought(cli, write, vendor):
    Path("in").mkdir()
    first = month(1, rows=30)
    second = month(2, rows=20)
    first.to_csv("in/01.csv", index=False)
    write(data="in/*", columns={"id": "id"}, classes=planted.CLASSES, judges=[vendor.judge()])
    assert cli("judge", "--yes", "--json")["calls"] == 30

    pd.concat([first[-5:], second]).rename(columns=str.upper).iloc[:, ::-1].to_excel("in/02.xlsx", index=False)
    run = cli("judge", "--yes", "--json")
    assert (run["calls"], run["rows"], run["dropped"]) == (20, 50, {"repeated in a later file": 5})
    assert [(period["name"], period["rows"]) for period in cli("audit", "--json")["by_period"]] == [
        ("01.csv", 25),
        ("02.xlsx", 25),
    ]

    cli("fix", "-o", "fixed.csv", "--accept", "panel")
    fixed = pd.read_csv("fixed.csv").drop_duplicates("id", keep="last")
    assert len(fixed) == 50
    assert fixed["label"].equals(fixed["truth"])

    write(data="fixed.csv", columns={"id": "id"}, classes=planted.CLASSES, judges=[vendor.judge()])
    assert cli("audit", "--json")["unsupported"]["rate"] == 0

    write(data="none/*.csv", classes=planted.CLASSES)
    assert "no file" in cli("audit", status=2)
