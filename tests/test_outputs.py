"""Row files, targets, `init` and the command line itself."""

import json
import subprocess
import sys
from pathlib import Path

import datasets
import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier

import casekit
from tests import planted


@pytest.fixture
def voted(write):
    """Four odd rows, then enough plain ones to certify three judges."""
    odd = [
        ["=1+1 [red]\x1b[2J", "Waste", "Waste|Trees", "Waste|Trees", "Waste|Roads"],
        ["rejected", "Waste", "Trees", "Trees", "Waste"],
        ["never asked", "Roads", "", "", ""],
        ["fits nothing", "Noise", "[]", "[]", "[]"],
    ]
    plain = planted.corpus(60)[["text", "label", "truth", "truth", "truth"]].values.tolist()
    frame = pd.DataFrame(odd + plain, columns=["text", "label", "a", "b", "c"]).assign(city="[/x]\x1b[2J")
    frame.loc[5:, "city"] = "B"
    write(frame, classes=planted.CLASSES, columns={"group": "city"}, judges=[{"name": n, "column": n} for n in "abc"])


def test_targets(voted):
    study = casekit.load()
    hard = study.export_targets().frame.head(4)
    assert hard["labels"].tolist() == [["Waste", "Trees"], ["Waste", "Trees"], ["Roads"], ["Noise"]]
    assert hard["source"].tolist() == ["panel", "panel", "recorded", "panel"]
    assert hard["targets"][0] == [1, 1, 0, 0, 0]
    assert study.export_targets(soft=True).frame["targets"][0] == pytest.approx([1, 2 / 3, 1 / 3, 0, 0])
    assert study.export_targets(unsupported="replace").frame["labels"].tolist()[1:4] == [["Trees"], ["Roads"], []]
    assert study.export_targets(unsupported="drop").frame["id"].tolist()[:3] == ["1", "3", "5"]


def test_target_files_load(cli, voted, tmp_path):
    for suffix in ("parquet", "jsonl", "csv"):
        assert cli("export-targets", "-o", f"t.{suffix}", "--json")["classes"] == planted.CLASSES
    loaded = datasets.Dataset.from_parquet("t.parquet", cache_dir=str(tmp_path / "hf"))
    frame = pd.read_parquet("t.parquet")
    targets = np.stack(frame["targets"])
    model = KNeighborsClassifier(1).fit(features := TfidfVectorizer().fit_transform(frame["text"]), targets)
    assert (model.predict(features) == targets).mean() > 0.95
    assert loaded[0] == json.loads(Path("t.jsonl").read_text().splitlines()[0])
    assert json.loads(pd.read_csv("t.csv")["targets"][0]) == loaded[0]["targets"]


def test_many_classes_get_numbers_only_on_request():
    names = [f"c{k}" for k in range(101)]
    study = casekit.from_frame(
        pd.DataFrame({"text": names, "label": names, "truth": names}), classes=names, judges=planted.JUDGE
    )
    assert "targets" not in study.export_targets().frame
    assert len(study.export_targets(dense=True).frame["targets"][0]) == 101


def test_text_stays_text(cli, voted):
    output = cli("audit", "--rows", "r.csv", color=True)
    assert "[/x]" in output and "\x1b[2J" not in output
    rows = pd.read_csv("r.csv", keep_default_na=False).head(4)
    assert rows["text"][0].startswith("'=1+1")
    assert rows["acceptable"].tolist() == ["Waste|Trees", "Trees", "", "[]"]
    assert rows["route"].tolist() == ["person", "auto", "", "person"]
    cli("audit", "--rows", "r.xlsx")
    cell = openpyxl.load_workbook("r.xlsx").active["B2"]
    assert cell.data_type == "s" and cell.value.startswith("=1+1")


def test_no_output_goes_over_an_input(cli, voted):
    before = Path("rows.csv").read_bytes()
    Path("link.csv").symlink_to("rows.csv")
    for command in (
        ["audit", "--rows", "rows.csv"],
        ["export-targets", "-o", "link.csv"],
        ["graph", "--graphml", "corpus.yaml"],
    ):
        assert "inputs" in cli(*command, status=2)
    assert Path("rows.csv").read_bytes() == before


def test_errors_are_one_message(cli, voted):
    assert "not among this corpus's judges" in cli("audit", "--judge", "z", "--json", status=2)["error"]
    assert "casekit init rows.csv" in cli("judge", "rows.csv", status=2)
    assert "must end in" in cli("audit", "--rows", "r.doc", status=2)


def test_help_and_a_dry_run_load_nothing_heavy(write):
    write(planted.corpus(10), classes=planted.CLASSES)
    for arguments, heavy in [
        (["--help"], ["pandas", "numpy", "rich"]),
        (["judge", "--dry-run"], ["torch", "sklearn", "litellm"]),
    ]:
        run = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "casekit", *arguments], capture_output=True, text=True
        )
        assert run.returncode == 0 and not [name for name in heavy if f" {name}\n" in run.stderr]


def test_init_guesses_columns_and_catch_alls(cli):
    labels = ["NA", "None", "007", "No", "Other", "Misc.", "Trash / Debris", "Trash/Debris", "trash/debris", "a: b #c"]
    frame = pd.DataFrame({"Ticket ID": range(40), "Status": "open", "Request Type": labels * 4})
    frame.assign(Details=planted.corpus(40)["text"]).to_csv("data.csv", sep=";", index=False)
    assert "bare codes: '007'" in cli("init", "data.csv")
    settings = yaml.safe_load(Path("corpus.yaml").read_text())
    assert settings["columns"] == {"text": "Details", "label": "Request Type", "id": "Ticket ID"}
    assert sorted(settings["exclude"]) == ["Misc.", "Other"]
    assert casekit.load().corpus.rubric.names == ["007", "NA", "No", "None", "Trash/Debris", "a: b #c"]
    assert "--force" in cli("init", "data.csv", status=2)


def test_init_asks_what_bare_codes_mean():
    planted.corpus(20).assign(label=["7.0", "SR-2"] * 10)[["text", "label"]].to_csv("data.csv", index=False)
    casekit.init("data.csv", describe={"7": "trash", "SR-2": "trees: limbs"}.get)
    assert [item.gloss for item in casekit.load().corpus.rubric.classes] == ["7: trash", "SR-2: trees: limbs"]
