"""Codebooks, and classes that have parents."""

import pandas as pd
import pytest

import casekit
from tests.support import planted
from tests.support.planted import PARENTS

CODES = {name: f"0{k + 1}" for k, name in enumerate(planted.CLASSES)}


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_codebook_gives_names_codes_and_levels(cli, write, vendor, suffix):
    entries = [("A", "All", ""), ("G", "Green", "A"), ("W", "Works", "A"), ("P", "Police", "")]
    entries += [(CODES[name], name, parent[0]) for name, parent in PARENTS.items()]
    codebook = pd.DataFrame(entries, columns=["Class code", "Title", "Parent code"])
    codebook.to_csv("book.csv", index=False)
    codebook.to_excel("book.xlsx", index=False, startrow=1)
    frame = planted.corpus(200, flips=0.2)
    write(frame.assign(label=frame["label"].map(CODES)), rubric=f"book.{suffix}", judges=[vendor.judge()])

    cli("judge", "--yes")
    assert '{"name": "Waste", "parent": "Green"}' in vendor.bodies[0]["messages"][0]["content"]

    leaves = frame[["label", "truth"]]
    parents = leaves.replace(PARENTS)
    roots = parents.replace({"Green": "All", "Works": "All"})
    rates = [(level["label"] != level["truth"]).mean() for level in (roots, parents, leaves)]
    levels = cli("audit", "--json")["by_level"]
    assert [(level["level"], level["unsupported"]["rate"]) for level in levels] == list(enumerate(rates, start=1))

    cli("fix", "-o", "fixed.csv", "--accept", "panel")
    assert pd.read_csv("fixed.csv", dtype=str)["label"].equals(frame["truth"].map(CODES))


def test_judges_who_name_different_children_agree_on_the_parent():
    frame = planted.corpus(100)
    frame = frame.assign(a=frame["label"], b=frame["label"], c=frame["label"])
    frame.loc[0, ["label", "a", "b", "c"]] = ["Roads", "Roads", "Water", "Noise"]
    classes = {name: {"parent": parent} for name, parent in PARENTS.items()}
    study = casekit.from_frame(frame, classes=classes, judges=[{"column": name} for name in "abc"])
    assert [level.unsupported.rate for level in study.audit().by_level] == [0, 0.01]

    study.judge(sample=99)
    assert study.audit().by_level[0].unsupported.rate == 0


def test_two_parents_may_each_have_a_child_of_one_name(cli):
    frame = planted.corpus(200)
    child = frame["label"].replace({"Trees": "Repair", "Roads": "Repair"})
    frame[["text"]].assign(category=frame["label"].map(PARENTS), subcategory=child).to_csv("a.csv", index=False)
    assert "parent is 'category'" in cli("init", "a.csv")

    full = frame["label"].replace({"Trees": "Green > Repair", "Roads": "Works > Repair"})
    assert casekit.load().corpus.rows["label"].equals(full)

    table = pd.read_csv("a.csv").assign(truth=full)
    table.loc[full == "Noise", "truth"] = ["Works > Repair", *["Noise"] * ((full == "Noise").sum() - 1)]
    columns = {"label": "subcategory", "parent": "category"}
    casekit.from_frame(table, classes=sorted(set(child)), columns=columns, judges=planted.JUDGE).fix(
        "b.csv", accept="panel"
    )
    assert pd.read_csv("b.csv").dropna()[["category", "subcategory"]].values.tolist() == [["Works", "Repair"]]
