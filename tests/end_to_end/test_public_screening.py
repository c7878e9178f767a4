"""The local judge's quality on the public data in ../shared/data."""

import pandas as pd
import pytest

import casekit
from benchmarks.corpora import referenced
from benchmarks.product import first_run, quality, sampling
from tests.conftest import SHARED

pytestmark = [pytest.mark.shared, pytest.mark.slow]


def test_the_local_judge_against_the_vendors_and_as_their_screen(tmp_path):
    figures = first_run.figures(referenced("Honolulu", SHARED), tmp_path)
    assert figures["average precision"] >= 0.73
    assert figures["flagged and wrong"] / figures["flagged"] >= 0.7
    assert figures["wrong but supported"] <= 0.15
    assert figures["undecided"] <= 0.22

    corpus = referenced("Honolulu", SHARED)
    sampled = sampling.figures(corpus, 1 - corpus.study(tmp_path).rows()["support"].to_numpy(), seeds=100)
    assert sampled["coverage"] >= 0.92
    assert sampled["ratio"] < 0.8


@pytest.mark.parametrize("name", ["banking77", "cfpb"])
def test_class_names_alone_find_planted_errors(name, tmp_path):
    frame = dict(quality.mostly_right(SHARED))[name]
    frame = frame.sample(500, random_state=0) if name == "cfpb" else frame  # long texts; the benchmark reads them all
    figures = quality.by_names(frame, tmp_path)

    assert figures["to check first"][0] < 0.12
    assert figures["undecided"][0] <= 0.3
    assert figures["planted errors unsupported"][0] >= 0.6


@pytest.mark.parametrize(("name", "precision"), [("MSHA", 0.4), ("Konstanz", 0.28)])
def test_a_first_run_on_bare_names_ranks_the_wrong_labels_first(name, precision, tmp_path):
    figures = first_run.figures(referenced(name, SHARED), tmp_path)

    assert figures["average precision"] >= precision


def test_gainesville_from_raw_file_to_report_with_a_wrong_rule(cli, write):
    options = {"only": "Gainesville", "cities": {"Gainesville": {"file": str(SHARED / "portals/gainesville.csv")}}}
    write(adapter="mc311", options=options, rules=[{"name": "planted", "class": "Noise", "any": "sidewalk"}, "mc311"])
    assert cli("judge", "--json")["dropped"]["no text"] == 4821 - 4317
    assert not cli("report", "--json")["suspect_mappings"]  # not on the screen's word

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
