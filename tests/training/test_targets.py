"""Training targets, and the student that fills rows which no judge read."""

import json
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier

import casekit
from tests.support import planted


def test_targets_hold_the_acceptable_classes_and_the_recorded_label(voted):
    targets = casekit.load().export_targets().frame.head(4)

    assert targets["labels"].tolist() == [["Waste", "Trees"], ["Waste", "Trees"], ["Roads"], ["Noise"]]
    assert targets["source"].tolist() == ["panel", "panel", "recorded", "panel"]
    assert targets["targets"][0] == [1, 1, 0, 0, 0]


def test_soft_targets_are_shares_of_the_votes(voted):
    assert casekit.load().export_targets(soft=True).frame["targets"][0] == pytest.approx([1, 2 / 3, 1 / 3, 0, 0])


def test_unsupported_labels_may_be_replaced_or_their_rows_dropped():
    frame = planted.corpus(200)
    frame.loc[0, ["text", "label", "truth"]] = ["oak maple stump trunk", "Waste", "Trees"]
    frame.loc[1, ["text", "label", "truth"]] = ["sewer leak drain pipe", "Noise", "[]"]
    study = casekit.from_frame(frame, **planted.PLAIN)

    assert study.export_targets(unsupported="replace").frame["labels"].tolist()[:2] == [["Trees"], []]
    assert study.export_targets(unsupported="drop").frame.index.tolist() == frame.index[2:].tolist()


def test_target_files_load_in_datasets_and_train_in_scikit_learn(cli, voted, tmp_path):
    for suffix in ("parquet", "jsonl", "csv"):
        assert cli("export-targets", "-o", f"t.{suffix}", "--json")["classes"] == planted.CLASSES

    frame = pd.read_parquet("t.parquet")
    features = TfidfVectorizer().fit_transform(frame["text"])
    targets = np.stack(frame["targets"])
    model = KNeighborsClassifier(1).fit(features, targets)
    assert (model.predict(features) == targets).mean() > 0.95

    loaded = datasets.Dataset.from_parquet("t.parquet", cache_dir=str(tmp_path / "hf"))
    assert loaded[0] == json.loads(Path("t.jsonl").read_text().splitlines()[0])
    assert json.loads(pd.read_csv("t.csv")["targets"][0]) == loaded[0]["targets"]


def test_many_classes_get_numbers_only_on_request():
    names = [f"c{k}" for k in range(101)]
    study = casekit.from_frame(
        pd.DataFrame({"text": names, "label": names, "truth": names}), classes=names, judges=planted.JUDGE, strip=False
    )

    assert "targets" not in study.export_targets().frame
    assert len(study.export_targets(dense=True).frame["targets"][0]) == 101


def test_a_student_fills_rows_but_no_rate():
    frame = planted.corpus(600, flips=0.1)
    study = casekit.from_frame(frame, **planted.GROUPED)
    run = study.judge(sample=150)
    targets = study.export_targets(fill="student", unsupported="replace").frame
    filled = targets["source"] == "student"
    assert filled.sum() == 600 - run.judged

    # It adds the right class, and takes no recorded label away.
    wanted = [{label, truth} for label, truth in zip(frame["label"][filled], frame["truth"][filled], strict=True)]
    assert np.mean([set(labels) == both for labels, both in zip(targets["labels"][filled], wanted, strict=True)]) > 0.95
    assert study.audit().unsupported == run.unsupported


def test_a_student_rejects_no_label_on_texts_unlike_any_it_was_taught():
    frame = planted.corpus(300)
    frame.loc[200:, ["text", "truth"]] = [[f"qqq {'x' * i}", ""] for i in range(100)]
    targets = casekit.from_frame(frame, **planted.GROUPED).export_targets(fill="student", unsupported="replace").frame

    assert set(targets["verdict"][200:]) == {"undecided"}
    assert set(targets["source"][200:]) == {"student"}
    assert targets["labels"][200:].tolist() == [[label] for label in frame["label"][200:]]
