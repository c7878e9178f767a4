"""Draws are stored, grow, and keep the rows already paid for."""

import shutil
from pathlib import Path

import pytest
import yaml

import casekit
from casekit.store.cache import cache_database
from tests.support import planted
from tests.support.planted import PLAIN
from tests.support.sheets import answer
from tests.support.truth import corrected, holds
from tests.support.vendor import honest


def test_a_draw_is_stored_and_survives_edits(cli, write):
    frame = planted.corpus(1000, yard=0.2, flips=0.15)
    write(frame, **planted.GROUPED)
    run = cli("judge", "--sample", 200, "--seed", 3, "--json")
    assert (
        150 < run["judged"] < 250 and run["unsupported"]["low"] < frame["flipped"].mean() < run["unsupported"]["high"]
    )
    assert cli("graph", "--json")["edges"][0]["weight"] == pytest.approx(200, rel=0.35)
    assert not cache_database(Path(".casekit")).read("SELECT key FROM outputs"), "a local model ran"
    small = set(casekit.load().rows().query("verdict != 'unjudged'")["id"])

    write(planted.corpus(1100, yard=0.2, flips=0.15)[::-1], **planted.GROUPED)
    audit = cli("audit", "--json", status=1)
    rate, low, high = run["unsupported"].values()
    assert [*audit["unsupported"].values()] == pytest.approx([rate, low * 10 / 11, (high * 10 + 1) / 11])
    assert "100 rows came after" in audit["notes"][0]
    cli("judge", "--sample", 400)
    assert small < set(casekit.load().rows().query("verdict != 'unjudged'")["id"])


def test_a_recorded_panel_is_sampled_where_it_has_sets():
    frame = planted.corpus(1200, flips=0.15)
    frame.loc[frame["city"] != "A", "truth"] = ""
    run = casekit.from_frame(frame, **planted.GROUPED).judge(sample=200)
    assert run.ok and 170 < run.judged < 230
    assert run.unsupported.low < frame["flipped"][frame["city"] == "A"].mean() < run.unsupported.high


def test_a_larger_sample_buys_only_the_difference(cli, clean_corpus, vendor):
    clean_corpus(200)
    assert (
        cli("judge", "--sample", 30, "--dry-run", "--json")["calls"]
        == (small := cli("judge", "--sample", 30, "--yes", "--json"))["calls"]
    )
    large = cli("judge", "--sample", 80, "--yes", "--json")
    assert small["judged"] < large["judged"] == vendor.asked.total() < 120 and large["scope"] == "this file"
    assert cli("judge", "--yes", "--json")["scope"] == "rows like these" and vendor.asked.total() == 200


def test_a_sample_keeps_the_rows_already_paid_for(cli, clean_corpus, vendor):
    clean_corpus(100)
    cli("judge", "--yes")
    clean_corpus(300)
    run = cli("judge", "--sample", 60, "--yes", "--json")
    assert 100 < run["judged"] == vendor.asked.total() == 160
    again = cli("judge", "--sample", 60, "--yes", "--json")
    assert (again["calls"], again["unsupported"]) == (0, run["unsupported"])


def test_a_run_that_the_cap_cut_short_is_a_sample_too(cli, write, vendor):
    frame = planted.corpus(600, flips=0.3)
    settings = {"classes": planted.CLASSES, "judges": [vendor.judge(price={"input": 10, "output": 10})]}
    write(frame, **settings)
    assert cli("judge", "--max-cost", 0.12, "--json", status=1)["judged"] < 120
    write(frame := corrected(frame, casekit.load().rows(), "delete"), **settings)
    rate = cli("audit", "--json", status=1)["unsupported"]
    assert holds(rate, frame) and rate["high"] - rate["low"] < 0.25


def test_a_draw_survives_whatever_else_runs_in_the_folder(cli, write, vendor):
    frame, settings = planted.corpus(300, flips=0.2), {"classes": planted.CLASSES, "judges": [vendor.judge()]}
    write(frame, **settings)
    expected = cli("judge", "--sample", 80, "--yes", "--json")["unsupported"]
    answer(casekit.load(), frame, rows=40)
    human = cli("audit", "--json")["human"]

    other = planted.corpus(200, seed=1)
    other.to_csv("other.csv", index=False)
    Path("other.yaml").write_text(yaml.safe_dump({"data": "other.csv"} | PLAIN))
    cli("judge", "other.yaml")
    answer(casekit.load("other.yaml"), other, "other-sheet.csv", rows=40)
    write(frame, **PLAIN)  # the hosted judge is commented out
    assert cli("judge", "--json")["judged"] == 300

    Path("rows.csv").rename("moved.csv")
    write(data="moved.csv", **settings)
    shutil.copy("corpus.yaml", "copy.yaml")
    audit = cli("audit", "--json")
    assert (audit["unsupported"], audit["human"], audit["notes"]) == (expected, human, [])
    assert cli("audit", "copy.yaml", "--json")["unsupported"] == expected


def test_a_sheet_that_is_still_out_is_not_spent():
    study = casekit.from_frame(planted.corpus(500), **PLAIN)
    study.review_out("first.csv"), study.review_out("copy.csv")
    assert Path("first.csv").read_text() == Path("copy.csv").read_text()


@pytest.mark.parametrize("sample", [[], ["--sample", 150]])
def test_rows_that_a_filter_refuses_may_be_the_misfiled_ones(cli, write, vendor, sample):
    frame = planted.corpus(300, flips=0.1)
    refused = set(frame["text"][frame["flipped"]][:18])
    write(frame, classes=planted.CLASSES, judges=[vendor.judge()])
    vendor.answer = lambda text: "I cannot help with that." if text in refused else honest(text)
    assert "Every judge failed on" in cli("judge", "--yes", *sample)
    audit = cli("audit", "--json")
    assert holds(audit["unsupported"], frame) and audit["failed"] == len(refused & set(vendor.asked))
