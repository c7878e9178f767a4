"""Next month's export: several files, the rate by period, new categories and a pipeline's check."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

import casekit
from casekit.init.yaml_editing import with_entries
from tests import planted


def month(number, flips=0.05, rows=400, seed=0):
    frame = planted.corpus(rows, seed=100 * seed + number, flips=flips)
    return frame.assign(
        id=f"{number}-" + frame["id"], text=frame["text"] + f" in {number}", date=f"2026-{number:02}-20 23:30-05:00"
    )


def test_files_in_any_form_overlap_and_only_new_texts_are_bought(cli, write, vendor):
    Path("in").mkdir()
    first, second = month(1, rows=30), month(2, rows=20)
    first.to_csv("in/01.csv", index=False)
    write(data="in/*", columns={"id": "id"}, classes=planted.CLASSES, judges=[vendor.judge()])
    assert cli("judge", "--yes", "--json")["calls"] == 30
    pd.concat([first[-5:], second]).rename(columns=str.upper).iloc[:, ::-1].to_excel("in/02.xlsx", index=False)
    run = cli("judge", "--yes", "--json")
    assert (run["calls"], run["rows"], run["dropped"]) == (20, 50, {"repeated in a later file": 5})
    assert [(own["name"], own["rows"]) for own in cli("audit", "--json")["by_period"]] == [
        ("01.csv", 25),
        ("02.xlsx", 25),
    ]
    cli("fix", "-o", "fixed.csv", "--accept", "panel")
    fixed = pd.read_csv("fixed.csv").drop_duplicates("id", keep="last")
    assert len(fixed) == 50 and fixed["label"].equals(fixed["truth"])
    write(data="fixed.csv", columns={"id": "id"}, classes=planted.CLASSES, judges=[vendor.judge()])
    assert cli("audit", "--json")["unsupported"]["rate"] == 0
    write(data="none/*.csv", classes=planted.CLASSES)
    assert "no file" in cli("audit", status=2)


def test_a_rise_is_found_and_placed(cli, write):
    frame = pd.concat([month(1), month(2), last := month(3)], ignore_index=True)
    frame.loc[800 + last.index[last["label"] == "Roads"][:50], "label"] = "Water"
    frame.loc[0, "date"] = "soon"
    write(frame, columns={"time": "date"}, classes=planted.CLASSES, judges=planted.JUDGE)
    audit = cli("audit", "--json")
    assert [own["name"] for own in audit["by_period"]] == ["2026-01", "2026-02", "2026-03"]
    assert [(own["name"], own["direction"]) for own in audit["changes"]] == [(None, "rose"), ("Water", "rose")]
    assert "1 rows have no readable date" in audit["notes"][0]
    cli("report")
    assert "The rate by period" in Path("report.html").read_text(encoding="utf-8")


def test_chance_is_seldom_called_a_change():
    def changes(seed):
        frame = pd.concat([month(number, 0.1, 150, seed) for number in (1, 2)])
        return (
            casekit.from_frame(frame, columns={"time": "date"}, classes=planted.CLASSES, judges=planted.JUDGE)
            .audit()
            .changes
        )

    assert sum(bool(changes(seed)) for seed in range(40)) <= 2


def test_periods_of_a_sample_stay_covered_after_its_rows_are_corrected(tmp_path):
    frame, covered = pd.concat([month(1, 0.1), month(2, 0.3)], ignore_index=True), []
    settings = {"columns": {"id": "id", "time": "date"}, "classes": planted.CLASSES, "judges": planted.JUDGE}
    for seed in range(15):
        (folder := tmp_path / str(seed)).mkdir()
        study = casekit.from_frame(frame, folder, **settings)
        study.judge(sample=150, seed=seed)
        caught = study.rows()["verdict"] == "unsupported"
        fixed = frame.assign(label=frame["label"].mask(caught, frame["truth"]))
        truth = (fixed["label"] != fixed["truth"]).groupby(fixed["date"]).mean()
        periods = casekit.from_frame(fixed, folder, **settings).audit().by_period
        covered += [
            own.unsupported.low <= rate <= own.unsupported.high for own, rate in zip(periods, truth, strict=True)
        ]
    assert sum(covered) >= 27
    assert casekit.from_frame(frame[~caught], folder, **settings).audit().by_period == []


def test_ambiguous_dates_cost_only_the_periods(cli, write):
    frame = planted.corpus(40).assign(date=["01/02/2026", "03/04/2026"] * 20)
    write(frame, columns={"time": "date"}, classes=planted.CLASSES, judges=planted.JUDGE)
    audit = cli("audit", "--json")
    assert audit["by_period"] == [] and "dayfirst" in audit["notes"][0] and audit["judged"] == 40


def test_fail_above(cli, write):
    write(planted.corpus(400, flips=0.2), classes=planted.CLASSES, judges=planted.JUDGE)
    low = cli("audit", "--json", "--fail-above", "10%", status=3)["unsupported"]["low"]
    assert "not measured" not in cli("audit", "--fail-above", low + 0.001)
    cli("audit", "--fail-above", 5, status=2)
    write(planted.corpus(400), classes=planted.CLASSES)
    assert "not measured" in cli("audit", "--fail-above", 0.1, status=1)


def test_update_keeps_every_edit(cli):
    month(1)[["id", "text", "label"]].to_csv("01.csv", index=False)
    later = month(2)[["id", "text", "label"]]
    later.loc[:3, "label"] = ["Pets: lost #1", "Pets : lost #1", "Other", "No"]
    later.to_csv("02.csv", index=False)
    cli("init", "01.csv")
    path = Path("corpus.yaml")
    path.write_text(edited := path.read_text().replace("Noise: ''", "Noise: loud things  # mine"))
    assert "Added to `exclude`: 'Other'" in cli("init", "02.csv", "--update")
    corpus, lines = casekit.load().corpus, path.read_text().splitlines()
    assert (len(corpus), len(corpus.rubric.classes), corpus.dropped) == (799, 7, {"excluded": 1})
    assert [line for line in edited.splitlines() if line not in lines] == ["data: 01.csv"]
    assert "Nothing is new" in cli("init", "--update") and path.read_text().splitlines() == lines


@pytest.mark.parametrize("end", ["\n# note\njudges: [local]\n", ""])
@pytest.mark.parametrize(
    "classes",
    [
        "[é, B]",
        "[é, B,]",
        "{é: x, B: }",
        "\n- é\n- B  # b",
        "\n    é: x\n    B:",
        "\n  é: x\n  B: |\n    two\n    lines",
        "\n  é: x\n  B:\n    examples: [a,\n      b]",
        "\n  - é\n  - {name: B}",
    ],
)
def test_an_entry_is_added_in_the_form_that_is_there(classes, end):
    before = yaml.safe_load(text := f"# é\nclasses: {classes}{end}")
    after = yaml.safe_load(with_entries(text, "classes", {"C: d": None}))
    old = before["classes"]
    grown = [*old, "C: d"] if isinstance(old, list) else old | {"C: d": ""}
    assert str(after).replace("lines\\n", "lines") == str(before | {"classes": grown}).replace("lines\\n", "lines")


def test_windows_output_and_files(write, cli, monkeypatch):
    frame = planted.corpus(60, flips=0.2).replace("Noise", "噪音 é", regex=True)
    write(frame, classes=sorted(set(frame["label"])), judges=planted.JUDGE)
    command = [sys.executable, "-m", "casekit", "audit", "--rows", "out.csv"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert done.returncode == 0 and "?? é" in done.stdout.decode("cp1252")
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")

    def locked(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "replace", locked)
    assert "open in Excel" in cli("audit", "--rows", "out.csv", status=2)
