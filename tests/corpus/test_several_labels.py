"""Rows with several recorded labels."""

import json
from pathlib import Path

import pandas as pd
import pytest

import casekit
from tests.support import planted
from tests.support.planted import PARENTS, several


@pytest.mark.parametrize("form", ["#", ";", "|", "json", "python"])
def test_each_label_gets_a_verdict_and_fix_mends_the_set(cli, form):
    frame = several()
    joined = {"json": json.dumps, "python": repr}.get(form, form.join)
    frame.drop(columns="fate").assign(label=frame["label"].map(joined)).to_csv("a.csv", index=False)
    assert "300 rows, 5 classes" in cli("init", "a.csv")

    audit = cli("audit", "--json", "--rows", "rows.csv")
    extra = (frame["fate"] == "extra").sum()
    assert (audit["rows"], audit["judged"], audit["labels"]) == (300, 300, frame["label"].map(len).sum())
    assert audit["unsupported"]["rate"] == extra / audit["labels"]
    assert audit["measured"]

    rows = pd.read_csv("rows.csv")
    assert set(rows["id"][rows["missing"] != "[]"]) == set(frame["id"][frame["fate"] == "missing"])
    assert sum(edge["weight"] for edge in cli("graph", "--json")["edges"]) == 300

    targets = casekit.load().export_targets(unsupported="replace").frame
    assert [*map(set, targets["labels"])] == [set(truth.split("|")) for truth in frame["truth"]]
    assert len(casekit.load().export_targets(unsupported="drop").frame) == 300 - extra

    cli("fix", "-o", "b.csv", "--accept", "panel")
    assert pd.read_csv("b.csv")["label"].equals(frame["truth"].str.split("|").map(joined))

    for command in ("score", "transfer"):
        assert "several labels" in cli(command, status=2)
    cli("report")


def test_a_path_or_a_comma_in_a_name_is_not_several_labels(cli):
    frame = planted.corpus(60)
    for names in (frame["label"].map(PARENTS) + "|" + frame["label"], frame["label"] + ", other"):
        frame[["text"]].assign(label=names + "s").to_csv("a.csv", index=False)
        cli("init", "a.csv", "--force")
        assert "separator" not in Path("corpus.yaml").read_text()
