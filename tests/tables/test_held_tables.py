"""Tables of other libraries, and files of other programs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import casekit
from casekit.errors import InputError

NAMES = ["Waste", "Roads", "Parks"]  # not in the order of the alphabet
TRUTH = NAMES * 20
ROWS = {
    "text": [f"Report {i} is about {name.lower()}" for i, name in enumerate(TRUTH)],
    "label": ["Roads", *TRUTH[1:]],
    "truth": TRUTH,
    "ward": [None, *range(59)],
    "tags": [["new"]] * 60,
}
JUDGES = [{"name": name, "column": "truth"} for name in ("one", "two", "three")]


def in_polars():
    polars = pytest.importorskip("polars")
    return polars.DataFrame(ROWS).with_columns(polars.col("label").cast(polars.Categorical))


def in_datasets():
    datasets = pytest.importorskip("datasets")
    backwards = datasets.Dataset.from_dict({name: cells[::-1] for name, cells in ROWS.items()})
    return backwards.cast_column("label", datasets.ClassLabel(names=NAMES)).select(range(59, -1, -1))


@pytest.mark.parametrize("held", [in_polars, in_datasets, lambda: pa.table(ROWS)], ids=["polars", "datasets", "arrow"])
def test_another_librarys_table_goes_to_a_corrected_frame(held):
    study = casekit.from_frame(held(), judges=JUDGES, strip=False)
    study.judge()
    assert study.rows().sort_index()["label"].tolist() == ROWS["label"]
    assert len(study.export_targets().frame) == 60
    fixed = study.fix(accept="panel").frame
    assert fixed["label"].tolist() == TRUTH
    assert fixed["ward"].tolist() == ROWS["ward"]


def test_a_class_label_gives_the_classes_in_its_order_and_lists_too():
    datasets = pytest.importorskip("datasets")
    label = datasets.ClassLabel(names=NAMES)
    data = datasets.Dataset.from_dict({"text": ROWS["text"][:3], "label": [1, 0, -1], "all": [[0, 2], [1], [2]]})
    data = data.cast_column("label", label).cast_column("all", datasets.Sequence(label))
    corpus = casekit.from_frame(data).corpus
    assert (corpus.rubric.names, corpus.rows["label"].tolist()) == (NAMES, ["Roads", "Waste"])
    assert len(casekit.from_frame(data, "lists", columns={"label": "all"}).corpus.labels) == 4
    with pytest.raises(InputError, match="the splits 'train'"):
        casekit.from_frame(datasets.DatasetDict(train=data))


def test_probabilities_in_an_arrow_table_go_by_their_columns_names():
    probabilities = pa.table({name: [float(name == truth) for truth in TRUTH] for name in NAMES})
    corpus = casekit.from_frame(pd.DataFrame(ROWS), pred_probs=probabilities).corpus
    assert np.array(corpus.rubric.names)[corpus.own_model.pred_probs.argmax(axis=1)].tolist() == TRUTH


@pytest.mark.parametrize("data", ["rows.csv", [ROWS], pd.Series(TRUTH)], ids=["path", "list", "column"])
def test_what_is_no_table_is_refused(data):
    with pytest.raises(InputError, match="table"):
        casekit.from_frame(data)


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.SAV", b"$FL2", "SPSS.*CSV"),
        ("a.dta", b"<stata_dta>", "export delimited"),
        ("a.sas7bdat", b"\0", "proc export"),
        ("a.ods", b"PK", "save it as .xlsx"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "older Excel.*as .xlsx"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0", "password"),
        ("a.xls", b"\xef\xbb\xbf\n<html><table>", "HTML.*save it as .xlsx"),
        ("a.xlsx", "<table>".encode("utf-16"), "HTML.*save it as .xlsx"),
    ],
)
def test_another_format_gets_a_line_on_how_to_save_it(name, content, advice):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=advice):
        casekit.init(name)
    with pytest.raises(InputError, match=advice):
        casekit.from_frame(pd.DataFrame(ROWS), rubric=name)
