"""The local judge, on the example corpus with the real models."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
from casekit.judges.local import judge as local
from casekit.judges.local import runner
from casekit.judges.local.onnx_embedder import OnnxEmbedder
from casekit.result import to_json
from casekit.store.database import Database
from casekit.store.upgrade.migrations import MIGRATIONS
from tests.support.studies import EXAMPLE, example_study

NAMES = sorted(set(EXAMPLE["label"]))


@pytest.fixture(scope="module")
def judged_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    casekit.from_frame(EXAMPLE, folder, rubric="mc311").judge()
    return folder


@pytest.fixture
def screened(judged_once):
    return example_study(folder=judged_once, columns={"group": "city", "native": "category"})


def test_it_gives_counts_and_no_rate(screened):
    audit = screened.audit()

    assert audit.ok
    assert 15 < audit.probably_wrong < 30 and audit.doubtful < 60  # 22 are planted
    assert set(re.findall(r'"(?:rate|low|high)": ([^,\n]+)', to_json(audit))) == {"null"}


def test_it_names_a_wrong_line_but_claims_no_measurement_or_policy(screened):
    audit = screened.audit()

    assert not audit.measured
    assert [(line.native, line.unsupported.rate) for line in audit.suspect_mappings] == [("Storm Outage", None)]
    assert "policy" not in set(screened.rows()["cause"])


def test_rows_that_it_rejects_and_practice_confirms_go_to_a_person(screened):
    rows = screened.rows()

    wrongly_mapped = rows[rows["native"] == "Storm Outage"]
    assert "supported" not in set(wrongly_mapped["verdict"])
    assert wrongly_mapped["suggested"].mode()[0] == "Water_Sewer_Drainage"

    contested = rows[rows["cause"] == "contested"]
    assert set(contested["verdict"]) == {"undecided"}
    assert contested["route"].eq("person").all()
    assert set(rows.loc[rows["route"] == "auto", "verdict"]) == {"supported"}


@pytest.fixture
def cached(judged_once):
    """A folder in which the example's embeddings are cached, and nothing is judged."""
    shutil.copytree(judged_once / ".casekit", ".casekit", ignore=shutil.ignore_patterns("store*"))


def test_the_screens_rate_is_never_called_an_interval(cli, write, cached):
    write(EXAMPLE, rubric="mc311")

    output = cli("judge") + cli("audit") + cli("report") + Path("report.html").read_text()

    assert "labels first" in output and "probably wrong" not in output
    assert "not measured yet" in output
    assert "casekit review" in output
    assert "95%" not in output


def test_the_screens_word_changes_no_target(cli, write, cached):
    write(EXAMPLE, rubric="mc311")
    cli("judge")

    for how in ("replace", "drop"):
        assert "casekit review" in cli("export-targets", "-o", "t.csv", "--unsupported", how, status=1)
    assert not Path("t.csv").exists()


@pytest.fixture
def misread(cli, write, cached):
    """Each class's rows carry the name of the class before it, so the judge fails its floors. Gives its output."""
    frame = EXAMPLE.assign(label=EXAMPLE["label"].map(dict(zip(NAMES, np.roll(NAMES, 1), strict=True))))
    write(frame.assign(panel=frame["label"]), rubric="mc311")
    return cli("judge", status=1)


def test_a_judge_that_fails_its_floors_still_leaves_rows_and_a_report(cli, misread):
    cli("audit", "--rows", "r.csv", status=1)
    cli("report", status=1)

    assert pd.read_csv("r.csv")["support"].notna().all()
    assert 'id="rows"' in Path("report.html").read_text()


def test_a_judge_that_fails_its_floors_says_what_it_reads_instead(cli, misread):
    classes = {entry["name"]: entry for entry in cli("floors", "--json", status=1)["classes"]}
    trees = classes[NAMES[NAMES.index("Trees_Vegetation") - 1]]

    assert "seems to misread" in misread
    assert trees["misread"]
    assert trees["instead"] == "Trees_Vegetation"
    assert "tree" in " ".join(trees["phrases"])


def test_a_judge_that_fails_its_floors_gives_no_targets(cli, write, misread):
    cli("export-targets", "-o", "t.csv", status=1)

    write(data="rows.csv", rubric="mc311", judges=["local", {"column": "panel"}])
    assert "adds nothing to targets" in cli("export-targets", "-o", "t.csv", "--fill", "local", status=1)


def rewrite_in_format(path, version):
    """With the tables and columns that it had then."""
    older = path.with_name("older.sqlite")
    with closing(Database(older, MIGRATIONS[:version], "")) as database, database.write():
        pass
    with closing(sqlite3.connect(older)) as db, db:
        db.execute("ATTACH ? AS today", (str(path),))
        for [table] in db.execute("SELECT name FROM main.sqlite_master WHERE type = 'table'").fetchall():
            columns = ", ".join(f'"{column[1]}"' for column in db.execute(f"PRAGMA main.table_info({table})"))
            db.execute(f"INSERT OR REPLACE INTO main.{table} SELECT {columns} FROM today.{table}")
    with closing(sqlite3.connect(older)) as source, closing(sqlite3.connect(path)) as target:
        source.backup(target)


def test_scores_of_the_earlier_method_are_read_until_it_runs_again(cached, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setitem(local._METHOD, "local", 1)
        example_study().judge()
    rewrite_in_format(Path(".casekit/store.sqlite"), 8)
    assert example_study().audit().judged == example_study().plan().local_texts == len(EXAMPLE)


def test_it_is_blind_to_labels_and_order(judged_once, cached):
    shuffled = example_study(EXAMPLE[::-1].assign(label=EXAMPLE["label"].sample(frac=1, random_state=0).array))

    assert shuffled.judge().floors.judges[0].status == "failed"
    assert shuffled.sets()["local"].tolist()[::-1] == example_study(folder=judged_once).sets()["local"].tolist()


def test_new_rows_change_no_set_until_a_refit(cached):
    example_study(EXAMPLE[:30]).judge()
    before = example_study(EXAMPLE[:30]).sets()
    assert (example_study(EXAMPLE[:30]).rows()["verdict"] == "supported").mean() > 0.6

    example_study().judge()
    pd.testing.assert_frame_equal(example_study().sets()[:30], before)

    example_study().judge(refit=True)
    assert example_study().sets()["local"][:30].tolist() != before["local"].tolist()


def test_a_corpus_that_is_nine_tenths_one_class_passes_the_floors(cached):
    waste = EXAMPLE["label"] == "Waste_Sanitation"
    run = example_study(pd.concat([EXAMPLE[waste], EXAMPLE[~waste][: waste.sum() // 9]])).judge()

    assert run.probably_wrong < 0.12 * run.labels
    assert run.floors.judges[0].status != "failed"


def test_an_interrupted_run_resumes_and_embeds_no_text_twice(monkeypatch):
    monkeypatch.setattr(runner, "_CHUNK", 20)
    monkeypatch.setattr(local, "FIT_TEXTS", 30)
    monkeypatch.setattr(local, "BLOCK", 30)
    chunks = []
    real_embed = OnnxEmbedder.__call__

    def embed_but_stop_once(self, texts):
        if len(chunks) == 17:
            chunks.append([])
            raise KeyboardInterrupt
        chunks.append([(self.name, text) for text in texts])
        return real_embed(self, texts)

    monkeypatch.setattr(OnnxEmbedder, "__call__", embed_but_stop_once)
    with pytest.raises(KeyboardInterrupt):
        example_study(EXAMPLE[:90]).judge()

    assert example_study(EXAMPLE[:90]).judge().judged == 90
    embedded = [item for chunk in chunks for item in chunk]
    assert len(embedded) == len(set(embedded))


def test_beside_a_panel_it_screens_and_fills(cached):
    both = example_study(EXAMPLE.assign(panel=EXAMPLE["label"]), judges=["local", {"name": "panel", "column": "panel"}])
    run = both.judge(sample=80)
    assert (run.voters, run.unsupported.rate) == (["panel"], 0)

    drawn = both.rows()["verdict"] != "unjudged"
    doubted = both.rows(judges=["local"])["support"].between(0.2, 0.8)
    assert drawn[doubted].mean() > drawn[~doubted].mean()
    assert (both.export_targets(fill="local").frame["source"] == np.where(drawn, "panel", "local")).all()
