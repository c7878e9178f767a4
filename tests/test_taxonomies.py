"""Codebooks, levels, and several recorded labels a row."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
from tests import planted
from tests.test_edits import answer

PARENTS = {"Waste": "Green", "Trees": "Green", "Roads": "Works", "Water": "Works", "Noise": "Police"}
CODES = {name: f"0{k + 1}" for k, name in enumerate(planted.CLASSES)}


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_codebook_gives_names_codes_and_levels(cli, write, vendor, suffix):
    book = [("A", "All", ""), ("G", "Green", "A"), ("W", "Works", "A"), ("P", "Police", "")]
    book += [(CODES[name], name, parent[0]) for name, parent in PARENTS.items()]
    table = pd.DataFrame(book, columns=["Class code", "Title", "Parent code"])
    table.to_csv("book.csv", index=False), table.to_excel("book.xlsx", index=False, startrow=1)
    frame = planted.corpus(200, flips=0.2)
    write(frame.assign(label=frame["label"].map(CODES)), rubric=f"book.{suffix}", judges=[vendor.judge()])
    cli("judge", "--yes")
    assert '{"name": "Waste", "parent": "Green"}' in vendor.bodies[0]["messages"][0]["content"]
    top = {"Green": "All", "Works": "All", "Police": "Police"}
    paths = [frame[column].map(PARENTS) for column in ("label", "truth")]
    expected = [(paths[0].map(top) != paths[1].map(top)).mean(), (paths[0] != paths[1]).mean(), frame["flipped"].mean()]
    levels = cli("audit", "--json")["by_level"]
    assert [(own["level"], own["unsupported"]["rate"]) for own in levels] == list(zip([1, 2, 3], expected, strict=True))
    cli("fix", "-o", "fixed.csv", "--accept", "panel")
    assert pd.read_csv("fixed.csv", dtype=str)["label"].equals(frame["truth"].map(CODES))


def test_judges_who_name_different_children_agree_on_the_parent():
    frame = planted.corpus(100).assign(
        a=lambda own: own["label"], b=lambda own: own["label"], c=lambda own: own["label"]
    )
    frame.loc[0, ["label", "a", "b", "c"]] = ["Roads", "Roads", "Water", "Noise"]
    classes = {name: {"parent": parent} for name, parent in PARENTS.items()}
    study = casekit.from_frame(frame, classes=classes, judges=[{"column": name} for name in "abc"])
    assert [own.unsupported.rate for own in study.audit().by_level] == [0, 0.01]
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


def several(rows=300, seed=0, wrong=0.1):
    """Each text has two topics. Some rows have a third label, and some lack their second."""
    rng, found = np.random.default_rng(seed), []
    for i in range(rows):
        first, second, third = map(str, rng.permutation(planted.CLASSES)[:3])
        text = f"{rng.choice(planted.TOPICS[first])} and {rng.choice(planted.TOPICS[second])} at number {i}"
        fate = rng.choice(["right", "extra", "missing"], p=[0.9 - wrong, wrong, 0.1])
        labels = {"right": [first, second], "extra": [first, second, third], "missing": [first]}[fate]
        found.append((f"r{i}", text, labels, f"{first}|{second}", fate))
    return pd.DataFrame(found, columns=["id", "text", "label", "truth", "fate"])


@pytest.mark.parametrize("form", ["#", ";", "|", "json", "python"])
def test_each_label_gets_a_verdict_and_fix_mends_the_set(cli, form):
    frame = several()
    joined = {"json": json.dumps, "python": repr}.get(form, form.join)
    frame.drop(columns="fate").assign(label=frame["label"].map(joined)).to_csv("a.csv", index=False)
    assert "300 rows, 5 classes" in cli("init", "a.csv")
    audit, extra = cli("audit", "--json", "--rows", "rows.csv"), (frame["fate"] == "extra").sum()
    assert (audit["rows"], audit["judged"], audit["labels"]) == (300, 300, frame["label"].map(len).sum())
    assert audit["unsupported"]["rate"] == extra / audit["labels"] and audit["measured"]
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


@pytest.mark.parametrize("sample", [None, 120])
def test_intervals_take_the_row_as_the_unit(sample, tmp_path):
    """The hardest case: all four labels of a row are wrong together."""
    covered, classes = [], [f"c{k}" for k in range(8)]
    for seed in range(80):
        wrong = np.random.default_rng(0 if sample else seed).random(600 if sample else 120) < 0.2
        half = np.arange(len(wrong)) % 2
        labels, truth = ([classes[4 * own : 4 * own + 4] for own in side] for side in (half, half ^ wrong))
        frame = pd.DataFrame({"text": [f"t{i}" for i in range(len(wrong))], "label": labels, "truth": truth})
        (folder := tmp_path / str(seed)).mkdir()
        run = casekit.from_frame(frame, folder, classes=classes, judges=planted.JUDGE).judge(sample=sample, seed=seed)
        if run.unsupported.rate is not None:
            covered.append(run.unsupported.low <= (wrong.mean() if sample else 0.2) <= run.unsupported.high)
    assert np.mean(covered) >= 0.92 and len(covered) > 70


def test_people_review_whole_rows():
    frame = several(600, wrong=0.3)
    study = casekit.from_frame(frame, classes=planted.CLASSES, judges=planted.JUDGE)
    answers, labels = answer(study, frame, rows=100), frame["label"].map(len).sum()
    human = study.headline().human
    assert 80 < answers == human.reviewed == human.at_random < 120
    assert human.corrected.low < (frame["fate"] == "extra").sum() / labels < human.corrected.high
    answer(study, frame.assign(truth="none"), "worst.csv", worst=5)
    study.fix("b.jsonl")
    fixed = pd.read_json("b.jsonl", lines=True).query("casekit_source == 'human'")
    assert len(fixed) > 5 and fixed["label"].map(set).equals(fixed["truth"].str.split("|").map(set))


def test_a_prompt_that_does_not_fit_is_priced_and_refused(cli, write, vendor):
    classes = {f"Class {k}": "words that describe it at some length, " * 2 for k in range(6000)}
    write(pd.DataFrame({"text": ["a", "b"], "label": "Class 1"}), classes=classes, judges=[vendor.judge()])
    plan = cli("judge", "--dry-run", "--json")
    assert plan["classes"] == 6000 and plan["cost"] > 0.01 and "takes 128,000" in plan["notes"][0]
    assert "takes 128,000" in cli("judge", "--yes", status=1) and not vendor.requests
