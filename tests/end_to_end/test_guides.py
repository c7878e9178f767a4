"""Each guide runs as it is written, on its real file, and prints what it quotes."""

import io
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import casekit
from tests.conftest import ROOT, SHARED
from tests.support.docs import JARGON, blocks, console_examples, is_printed, python_blocks
from tests.support.page import answer_on, opened

pytestmark = [pytest.mark.shared, pytest.mark.slow]


def review_by_the_reference():
    """It covers a fifth of the rows. On the others, the reviewer changes the labels that are to be checked first."""
    study = casekit.load()
    rows = study.rows().drop_duplicates("text").set_index("text")
    reference = pd.read_csv(SHARED / "portals/gainesville-reference.csv", dtype=str).set_index("id")["reference"]

    def fitting(text, item):
        row = rows.loc[text]
        if row["id"] in reference.index:
            return [name for name in json.loads(reference[row["id"]]) if name in item.choices]
        return [row["suggested"] if row["verdict"] == "unsupported" else row["label"]]

    with opened(study) as session:
        answer_on(session, fitting, 40)
        answer_on(session, fitting, 30, "fix")


@pytest.fixture
def gainesvilles_embeddings(tmp_path_factory):
    """The first test to read these texts leaves the models' outputs for the next, which spares most of a minute."""
    ours = Path(".casekit/cache.sqlite")
    kept = tmp_path_factory.getbasetemp() / "gainesville.sqlite"
    ours.parent.mkdir()
    if kept.exists():
        shutil.copy(kept, ours)
    yield
    shutil.copy(ours, kept)


def test_the_analysts(cli, gainesvilles_embeddings):
    shutil.copy(SHARED / "portals/gainesville.csv", ".")
    reviewed = False
    for arguments, quoted in console_examples(ROOT / "docs/walkthrough.md"):
        if arguments == ["review"]:
            review_by_the_reference()
            reviewed = True  # which rows are drawn depends on the model's last digits
            continue
        output = cli(*arguments)
        assert [line for line in quoted if not is_printed(line, output, any_numbers=reviewed)] == [], output
        assert not JARGON.findall(output)
    assert (pd.read_csv("corrected.csv")["casekit_source"] == "human").sum() > 15


def test_the_same_file_through_its_adapter_with_a_wrong_rule(cli, write, gainesvilles_embeddings):
    options = {"only": "Gainesville", "cities": {"Gainesville": {"file": str(SHARED / "portals/gainesville.csv")}}}
    write(adapter="mc311", options=options, rules=[{"name": "planted", "class": "Noise", "any": "sidewalk"}, "mc311"])
    assert cli("judge", "--json")["dropped"]["no text"] == 4821 - 4317
    first = cli("report", "--json")["suspect_mappings"][0]
    assert (first["native"], first["unsupported"]["rate"]) == ("Sidewalk Repair", None)  # no rate on the proxy's word

    misread = {entry["name"]: entry["instead"] for entry in cli("floors", "--json")["classes"] if entry["misread"]}
    assert misread["Noise"] == "Streets_Sidewalks"

    cli("review", "--out", "sheet.csv", "--rows", 400)
    rows = casekit.load().corpus.rows.drop_duplicates("text").set_index("text")
    sheet = pd.read_csv("sheet.csv")
    right = rows["label"].mask(rows["rule"].str.startswith("planted"), "Streets_Sidewalks")
    sheet.assign(**{"class 1": sheet["text"].map(right)}).to_csv("sheet.csv")
    cli("review", "--in", "sheet.csv", "--reviewer", "stand-in")
    top = cli("audit", "--json")["suspect_mappings"][0]
    assert (top["native"], top["preferred"], top["rule"]) == (
        "Sidewalk Repair",
        "Streets_Sidewalks",
        "planted (sidewalk)",
    )
    assert (
        cli("transfer", "--protocol", "temporal", "--targets", "raw", "--json")["arms"][0]["scores"][0]["accuracy"]
        > 0.5
    )


def test_the_ml_engineers(capsys):
    shutil.copy(SHARED / "news/crowd.csv", ".")
    exec("".join(python_blocks("training.md")), {})
    scores = [float(line) for line in capsys.readouterr().out.splitlines()[:2]]
    quoted = re.search(r"prints about (0\.\d+) and (0\.\d+)", (ROOT / "docs/training.md").read_text()).groups()
    assert scores == pytest.approx([*map(float, quoted)], abs=0.02) and scores[1] > scores[0]


def test_the_researchers(cli):
    page = ROOT / "docs/research.md"
    shutil.copy(SHARED / "panels/uk-acts.csv", ".")
    exec("".join(blocks(page, "python")), {})
    for arguments, quoted in console_examples(page):
        output = cli(*arguments)
        assert [line for line in quoted if not is_printed(line, output)] == [], output
        if arguments[0] == "init":
            settings = Path("corpus.yaml").read_text().partition("\njudges:")[0]
            Path("corpus.yaml").write_text(f"{settings}\n{blocks(page, 'yaml')[0]}")


def test_the_stewards(cli):
    """On up to 12 rows of each category, and all of Boston's: the whole files would take minutes."""
    page = ROOT / "docs/mapping.md"
    gainesville = pd.read_csv(SHARED / "portals/gainesville.csv", dtype=str)
    gainesville.groupby("request_type").head(12).to_csv("gainesville.csv", index=False)
    konstanz = pd.read_csv(SHARED / "konstanz/reports.csv", dtype=str).drop(columns="reference")
    konstanz.groupby("label").head(12).to_csv("konstanz.csv", index=False)
    shutil.copy(SHARED / "portals/open311-boston.json", "boston.json")
    edits = pd.read_csv(io.StringIO(blocks(page, "csv")[0]), keep_default_na=False, index_col=[0, 1])["class"]

    for arguments, quoted in console_examples(page):
        if arguments[0] == "review":
            cli(*arguments, "--out", "sheet.csv", "--rows", 120)
            labels = casekit.load("mapped").corpus.rows.drop_duplicates("text").set_index("text")["label"]
            sheet = pd.read_csv("sheet.csv")
            sheet.assign(**{"class 1": sheet["text"].map(labels)}).to_csv("sheet.csv", index=False)
            cli("review", "mapped", "--in", "sheet.csv", "--reviewer", "stand-in")
            continue
        output = cli(*arguments)
        assert [line for line in quoted if not is_printed(line, output, any_numbers=True)] == [], output
        if "--to" in arguments:
            lines = pd.read_csv("mapped/mapping.csv", keep_default_na=False, index_col=[0, 1])
            assert lines["class"]["konstanz", "Muelleimer ueberfuellt"] == "Waste_Sanitation"
            assert lines["class"]["boston", "Illegal Parking"] == "Parking_Vehicles"
            lines.loc[edits.index, "class"] = edits
            lines.to_csv("mapped/mapping.csv")

    checked = {(line["group"], line["category"]): line for line in cli("map", "mapped", "--json")["categories"]}
    assert [checked[key]["class"] for key in edits.index] == edits.tolist()
    groups = cli("audit", "mapped", "--json")["by_people"]["by_group"]
    assert [group["unsupported"]["rate"] is not None for group in groups] == [True] * 3
    assert cli("score", "mapped", "--json")["models"]
