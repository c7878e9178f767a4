"""`report --bundle`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lxml import etree

import casekit
from casekit.corpus.keys import keys_of
from casekit.errors import InputError
from tests.support import planted, sheets, trades

PHONE = "808-555-0100"


def elsewhere(folder="paper"):
    """What a clone of it would have."""
    subprocess.run(["git", "init", "-q", folder], check=True)
    listing = subprocess.run(["git", "-C", folder, "ls-files", "-o", "--exclude-standard"], capture_output=True)
    for name in listing.stdout.decode().splitlines():
        Path("clone", name).parent.mkdir(exist_ok=True, parents=True)
        shutil.copy(Path(folder, name), Path("clone", name))
    return casekit.load("clone")


def figures(result):
    """Without notes and names of people, and rounded past the order of summing."""
    text = json.dumps(casekit.to_dict(result) | {"notes": []}).replace('"reviewer 1"', '"model"')
    return json.loads(text, parse_float=lambda number: round(float(number), 9))


@pytest.mark.parametrize("texts", [True, False])
def test_a_sampled_reviewed_and_corrected_corpus_gives_the_same_figures_elsewhere(vendor, texts):
    frame = planted.corpus(400, yard=0.2, trees_in="C", flips=0.15)
    frame["text"] += [f" call {PHONE}" * (row % 3 == 0) for row in frame.index]
    frame.loc[[1, 4], "text"] = ["oak stump, 808-555-0101", "oak stump, 808-555-0102"]  # alike once masked
    frame = frame.assign(
        label=frame["label"].mask(frame.index % 25 == 0, "Other"),
        model=frame["label"].shift(fill_value="Waste").where(frame.index % 4 == 0, frame["label"]),
        date=[f"2026-{1 + row % 4:02}-10" for row in frame.index],
        city=frame["city"].map({"A": "ann@example.org", "B": "bo@example.org", "C": "C"}),
        size=1.0 + frame.index % 3,
        desk=frame.index % 2,
    )
    settings = {
        "classes": planted.CLASSES,
        "columns": {"id": "id", "group": "city", "time": "date", "weight": "size"},
        "exclude": ["Other"],
        "judges": [vendor.judge(), *planted.JUDGE],
        "predictions": ["model"],
    }
    first = casekit.from_frame(frame, **settings)
    first.judge(sample=150, yes=True)
    sheets.answer(first, frame, rows=60)
    study = casekit.from_frame(first.fix().frame.drop(index=range(380, 400)), **settings)
    study.report(bundle="paper", texts=texts, by=["desk"])
    calls, copy = vendor.asked.total(), elsewhere()

    ours, theirs = figures(study.audit(by=["desk"])), figures(copy.audit(by=["desk"]))
    for document in (ours, theirs):
        for by in (document, document["by_people"]):
            by["by_group"] = sorted([part | {"name": ""} for part in by["by_group"]], key=str)
        document["divergence"] = len(document["divergence"])
    assert theirs == ours and ours["human"]["measured"]
    assert figures(copy.graph()) == figures(study.graph())
    assert figures(copy.floors()) == figures(study.floors())
    assert [model.accuracy for model in copy.score().models] == [model.accuracy for model in study.score().models]
    assert figures(copy.score())["models"][0]["intervals"] == figures(study.score())["models"][0]["intervals"]
    assert vendor.asked.total() == calls

    written = b"".join(path.read_bytes() for path in Path("clone").rglob("*") if path.is_file())
    private = [PHONE, "example.org", str(Path.cwd()), *([] if texts else ["pothole", "at number"])]
    assert not [word for word in private if word.encode() in written]
    assert not [
        key for key in keys_of(frame["text"][:60:3]) if key.tobytes() in written or key.byteswap().tobytes() in written
    ]
    methods = Path("clone/methods.md").read_text(encoding="utf-8")
    assert repr(study.audit()).splitlines()[0] in methods and "The classes:\n" in methods and "answered by m" in methods


def test_a_codebook_with_coders_and_several_labels_comes_through():
    trades.codebook().to_csv("book.csv", index=False)
    ads = trades.ads(60)
    frame = pd.concat([ads.assign(coder="Ann"), ads.assign(coder="Bo", label=ads["truth"])], ignore_index=True)
    frame.loc[[0, 1], "label"] = ["999", "111|112"]
    columns, judges = {"id": "id", "coder": "coder"}, [{"name": "model", "column": "truth"}]
    study = casekit.from_frame(frame, rubric="book.csv", columns=columns, judges=judges, separator="|", strip=False)
    study.report(bundle="paper")
    assert figures(elsewhere().audit()) == figures(study.audit())


def test_figures_and_tables_stand_alone_and_a_folder_of_other_files_is_refused(cli, write):
    frame = planted.corpus(200, yard=0.2, flips=0.1).replace("Noise", "=R&D <50%>\x0b", regex=True)
    write(frame, classes=sorted(set(frame["label"])), judges=planted.JUDGE)
    cli("report", "--bundle", "paper")

    drawn = sorted(Path("paper/figures").glob("*.svg"))
    assert [path.stem for path in drawn] == ["by-class", "co-acceptability-graph"]
    for path in drawn:
        assert "R&D" in "".join(etree.parse(path).getroot().itertext())
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert path.read_text(encoding="utf-8") in Path("paper/report.html").read_text(encoding="utf-8")
    assert not pd.read_csv("paper/tables/by-class.csv")["class"].str.startswith("=").any()

    Path("paper/draft.tex").write_text("mine")
    cli("report", "--bundle", "paper", "--no-texts")
    assert Path("paper/draft.tex").exists() and "pothole" not in Path("paper/data.csv").read_text(encoding="utf-8")
    Path("other").mkdir()
    Path("other/data.csv").write_text("mine")
    assert "no earlier bundle" in cli("report", "--bundle", "other", status=2)
    assert "own files" in cli("report", "--bundle", ".", status=2)

    data = pd.read_csv("paper/data.csv")
    data.iloc[np.roll(data.index, 1)].to_csv("paper/data.csv", index=False)
    with pytest.raises(InputError, match="no longer that of"):
        casekit.load("paper")


def test_without_the_extra_a_bundle_lacks_only_its_pdfs_and_says_so(cli, write, monkeypatch):
    write(planted.corpus(90, flips=0.1), **planted.PLAIN)
    assert "[pdf]" not in cli("report", "--bundle", "paper")
    whole = set(Path("paper").rglob("*"))
    pdfs = {path for path in whole if path.suffix == ".pdf"}
    monkeypatch.setitem(sys.modules, "vl_convert", None)

    assert 'pip install ".[pdf]"' in cli("report", "--bundle", "paper")
    assert pdfs and set(Path("paper").rglob("*")) == whole - pdfs
    assert "[pdf]" not in cli("report")


def test_without_texts_no_coder_is_named_and_ids_cannot_come_back_as_a_column(cli, write):
    frame = planted.corpus(90, flips=0.1).assign(clerk=["Coder Ant", "Coder Bee", "Coder Cat"] * 30)
    write(frame, columns={"id": "id", "coder": "clerk"}, **planted.PLAIN)
    cli("report", "--no-texts", "--by", "Clerk", "--bundle", "paper")
    assert not [path for path in Path("paper").rglob("*.*") if b"Coder Bee" in path.read_bytes()]
    assert "cannot go with" in cli("report", "--no-texts", "--by", "id", status=2)
