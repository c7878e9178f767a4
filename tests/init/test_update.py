"""`init --update` adds next month's file and categories to corpus.yaml."""

from pathlib import Path

import casekit
from tests.support.planted import month


def test_update_keeps_every_edit(cli):
    month(1)[["id", "text", "label"]].to_csv("01.csv", index=False)
    february = month(2)[["id", "text", "label"]]
    february.loc[:3, "label"] = ["Pets: lost #1", "Pets : lost #1", "Other", "No"]
    february.to_csv("02.csv", index=False)

    cli("init", "01.csv")
    path = Path("corpus.yaml")
    edited = path.read_text().replace("Noise: ''", "Noise: loud things  # mine")
    path.write_text(edited)

    assert "Added to `exclude`: 'Other'" in cli("init", "02.csv", "--update")
    corpus = casekit.load().corpus
    lines = path.read_text().splitlines()
    assert (len(corpus), len(corpus.rubric.classes), corpus.dropped) == (799, 7, {"excluded": 1})
    assert [line for line in edited.splitlines() if line not in lines] == ["data: 01.csv"]

    assert "Nothing is new" in cli("init", "--update")
    assert path.read_text().splitlines() == lines
