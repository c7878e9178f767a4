"""Figures on the public data in ../shared/data."""

import json

import numpy as np
import pandas as pd
import pytest

import casekit
from benchmarks.common import RECORDED, honolulu, nlupp, plant
from benchmarks.corpora import referenced
from benchmarks.product import first_run, quality, sampling
from casekit.corpus.rules import apply_rules, load_rules
from tests.conftest import SHARED

pytestmark = pytest.mark.shared
MODELS = ["distilbert", "tfidf", "gpt4omini", "gpt4o"]


def close(found, expected):
    return {key: getattr(found, key) for key in expected} == pytest.approx(expected, abs=0.000051)


@pytest.mark.parametrize("source", ["table", "release"])
def test_honolulu_gives_the_expected_figures(source, tmp_path):
    expected = json.loads((SHARED / "honolulu/expected.json").read_text())
    study = honolulu(SHARED, tmp_path, RECORDED, predictions=MODELS)
    if source == "release":
        study = casekit.Study({"adapter": "mc311", "options": {"path": str(SHARED / "mc311-release")}}, tmp_path)
        assert (study.rows()["verdict"] == "unjudged").sum() == 1320
    floors = study.floors()
    assert [
        judge.status == "certified" and close(judge, expected["floors"][judge.name]) for judge in floors.judges
    ] == [True] * 5
    pairs = {frozenset((pair.a, pair.b)): pair for pair in floors.agreement}
    assert all(close(pairs[frozenset(key.split(","))], values) for key, values in expected["agreement"].items())
    for key, values in expected["unsupported"].items():
        audit = study.audit(judges=[] if key == "all five" else key.split(","))
        assert close(audit.unsupported, {"rate": values.pop("rate")}) and close(audit, values)
    graph = study.graph()
    assert {frozenset((edge.a, edge.b)): edge.weight for edge in graph.edges[:5]} == {
        frozenset(key.split(",")): weight for key, weight in expected["heaviest_edges"].items()
    }
    assert {item.model: round(item.rho, 4) for item in graph.confusion} == expected["confusion_rho"]
    models = study.score(judges=["openai"]).models
    assert [close(model, expected["published_scores_with_judge_openai"][model.name]) for model in models] == [True] * 4


def test_flipped_labels_still_give_a_rate():
    frame, _ = plant(casekit.read_table(SHARED / "honolulu/requests.csv"), 0.3)
    audit = casekit.from_frame(frame, rubric="mc311", judges=RECORDED).audit()
    assert len(audit.voters) == 5 and 0.3 < audit.unsupported.rate < 0.5


def test_the_local_judge_against_the_vendors_and_as_their_screen(tmp_path):
    found = first_run.figures(referenced("Honolulu", SHARED), tmp_path)
    assert found["average precision"] >= 0.73 and found["flagged and wrong"] / found["flagged"] >= 0.7
    assert found["wrong but supported"] <= 0.15 and found["undecided"] <= 0.22 and found["low"] < 0.154 < found["high"]
    tmp_path /= "Honolulu"
    study = honolulu(SHARED, tmp_path, ["local", *RECORDED])
    hit = (study.rows()["verdict"] == "unsupported").to_numpy()
    screened = sampling.simulated(hit, 1 - study.rows(judges=["local"])["support"].to_numpy())
    assert (
        screened["coverage"] >= 0.92
        and screened["plain MSE / MSE"] >= 1.8
        and screened["width"] < 0.085 < screened["Wilson width"]
    )
    assert sampling.simulated(hit, None)["coverage"] >= 0.92


@pytest.mark.parametrize("name", ["banking77", "cfpb"])
def test_the_local_judge_by_names_alone(name, tmp_path):
    frame = dict(quality.mostly_right(SHARED))[name]
    frame = frame.sample(500, random_state=0) if name == "cfpb" else frame  # long texts; the benchmark reads them all
    found = quality.by_names(frame, tmp_path)
    assert found["rate"][1] < 0.12 and found["undecided"][0] <= 0.3 and found["planted errors unsupported"][0] >= 0.6


def test_the_rules_agree_with_the_release_but_not_with_its_mistakes(tmp_path):
    table = casekit.read_table(SHARED / "portals/native_categories.csv")
    ours = apply_rules(load_rules(["mc311"], tmp_path, "")[0], table["native_category"])["label"]
    assert np.mean(ours.replace("", "General_Admin_Other") == table["class"]) >= 0.9
    by_name = dict(zip(table["native_category"], ours, strict=True))
    assert (by_name["Overcrowding"], by_name["Traffic/Pedestrian Signal"]) == (
        "Property_Housing_Code",
        "Traffic_Signals_Signs",
    )


def test_gainesville_from_raw_file_to_report_with_a_wrong_rule(cli, write):
    options = {"only": "Gainesville", "cities": {"Gainesville": {"file": str(SHARED / "portals/gainesville.csv")}}}
    write(adapter="mc311", options=options, rules=[{"name": "planted", "class": "Noise", "any": "sidewalk"}, "mc311"])
    assert cli("judge", "--json")["dropped"]["no text"] == 4821 - 4317
    assert not cli("report", "--json")["suspect_mappings"]  # not on the screen's word
    misread = {own["name"]: own["instead"] for own in cli("floors", "--json")["classes"] if own["misread"]}
    assert misread["Noise"] == "Streets_Sidewalks"
    cli("review", "--out", "sheet.csv", "--rows", 400)
    rows, sheet = casekit.load().corpus.rows.drop_duplicates("text").set_index("text"), pd.read_csv("sheet.csv")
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


def test_an_open311_file(write):
    write(adapter="mc311", options={"cities": {"Boston": {"file": str(SHARED / "portals/open311-boston.json")}}})
    corpus = casekit.load().corpus
    assert len(corpus) + sum(corpus.dropped.values()) == 120 and len(corpus) > 20


@pytest.mark.parametrize(
    ("file", "rows"),
    [
        ("cfpb/complaints-2015-2020.csv", 1532),
        ("cfpb/complaints-2013-2025.csv", 109),
        ("cfpb/complaints-resaved.csv", 141),
        ("chaosnli/chaosNLI_snli.jsonl", 1514),
        ("chaosnli/chaosNLI_mnli_m.jsonl", 1599),
        ("chaosnli/chaosNLI_alphanli.jsonl", 1532),
        ("banking77/test.csv", 3080),
    ],
)
def test_init_reads_every_row(cli, file, rows):
    cli("init", SHARED / file)
    assert cli("judge", "--dry-run", "--json")["rows"] == rows


@pytest.mark.parametrize(
    ("file", "cause"), [("cut-off", "ends inside a quoted cell"), ("no-narrative", "no column 'Consumer")]
)
def test_bad_cfpb_files(cli, write, file, cause):
    write(adapter="cfpb", options={"path": str(SHARED / f"cfpb/complaints-{file}.csv")})
    assert cause in cli("judge", status=2)


def test_badly_filed_issues_give_a_rate_that_is_not_yet_measured():
    frame = casekit.read_table(SHARED / "jira/jackrabbit.csv")
    settings = {"columns": {"text": ["summary", "description"]}, "judges": [{"column": "reference"}]}
    audit = casekit.from_frame(frame, classes=sorted({*frame["label"], *frame["reference"]}), **settings).audit()
    assert round(audit.unsupported.rate, 3) == 0.351 and not audit.measured and "second judge" in audit.notes[0]


@pytest.mark.parametrize(("name", "precision"), [("MSHA", 0.4), ("Konstanz", 0.28)])
def test_a_first_run_on_bare_names(name, precision, tmp_path):
    found = first_run.figures(referenced(name, SHARED), tmp_path)
    assert found["average precision"] >= precision and found["low"] < found["reference"] < found["high"]


def test_html_mail_reads_as_the_plain_one():
    settings = {"classes": ["Billing", "Access", "Shipping", "Bug"]}
    html, plain = (casekit.read_table(SHARED / f"exports/html-mail{end}.csv") for end in ("", "-plain"))
    assert casekit.from_frame(html, **settings).corpus.rows["text"].equals(plain["text"])


@pytest.mark.parametrize("path", sorted((SHARED / "exports").glob("*")), ids=lambda path: path.name)
def test_each_export_gives_its_rows_and_classes(cli, path):
    cli("init", path)
    plan = cli("judge", "--dry-run", "--json")
    assert (plan["rows"], plan["classes"]) == ((45, 3) if path.name == "gbk.csv" else (60, 4))


def test_planted_extra_and_missing_labels_on_nlupp():
    frame, classes = nlupp(SHARED)
    noisy, extra = plant(frame, 0.1)
    lacking = (frame.index % 10 == 0) & (frame["human"].map(len) > 1)
    kept = [
        own[lacks:] + [wrong] * plus
        for own, lacks, wrong, plus in zip(
            frame["human"], lacking.tolist(), noisy["label"], extra.tolist(), strict=True
        )
    ]
    study = casekit.from_frame(frame.assign(label=kept), classes=classes, judges=[{"column": "human"}])
    rows = study.rows()
    assert rows.index[rows["verdict"] == "unsupported"].tolist() == np.flatnonzero(extra).tolist()
    assert set(rows.index[rows["missing"].map(len) > 0]) == set(np.flatnonzero(lacking)) and study.headline().measured
