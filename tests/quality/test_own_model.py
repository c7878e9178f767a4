"""The ML engineer's path: targets that do no harm, a test set that stays out of them, and their own arrays."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
from tests.support import planted
from tests.support.packages import KEYWORDS
from tests.support.planted import CLASSES, PLAIN
from tests.support.sheets import answer

FRAME = planted.corpus(300, flips=0.15, yard=0.1).assign(split=["train", "train", "test"] * 100)
SPLIT = {"columns": {"split": "split"}}


def screened(frame, folder="."):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "ours.py").write_text(KEYWORDS)
    judges = [{"plugin": "./ours.py", "role": "screen"}]
    study = casekit.from_frame(frame, folder, classes=planted.TOPICS, judges=judges, **SPLIT)
    study.judge()
    return study


def test_the_screen_changes_no_default_target_and_only_shifts_soft_ones():
    study, train = screened(FRAME.assign(predicted=FRAME["label"])), FRAME["split"] == "train"
    default, soft = (study.export_targets(soft=soft).frame for soft in (False, True))

    assert default["labels"].tolist() == soft["labels"].tolist() == [[label] for label in FRAME["label"]]
    shares = np.stack(soft["targets"])
    assert shares.sum(axis=1) == pytest.approx(1)
    assert shares[np.arange(300), FRAME["label"].map(CLASSES.index)] == pytest.approx(default["weight"], abs=1e-3)
    assert default["weight"][train & FRAME["flipped"]].mean() < 0.4 < 0.8 < default["weight"][~FRAME["flipped"]].mean()
    assert study.export_targets(fill="local").frame["labels"].map(len).max() > 1
    assert study.transfer(protocols=["in-group"]).arms[0].scores[0].defensible_accuracy is None


@pytest.mark.parametrize("options", [{"soft": True}, {"fill": "student"}], ids=str)
def test_no_test_label_or_answer_shapes_a_training_target(options):
    def training_targets(frame, folder):
        study = screened(frame, folder)
        answer(study, frame[:150], f"{folder}.csv", worst=300)
        targets = study.export_targets(**options).frame.query("split == 'train'")
        return np.column_stack([np.stack(targets["targets"]), targets["weight"]])

    is_test = FRAME["split"] == "test"
    spoilt = FRAME.assign(label=FRAME["label"].mask(is_test, "Noise"), truth=FRAME["truth"].mask(is_test, "Roads"))
    assert training_targets(spoilt, "b") == pytest.approx(training_targets(FRAME, "a"), abs=2e-3)


def test_drop_and_replace_leave_test_rows_alone_and_each_split_has_its_rate():
    study, test = casekit.from_frame(FRAME, **PLAIN, **SPLIT), FRAME.query("split == 'test'")
    kept = study.export_targets().frame.loc[test.index]

    for how in ("drop", "replace"):
        assert study.export_targets(unsupported=how).frame.loc[test.index].equals(kept)
    rates = {part.name: part.unsupported.rate for part in study.audit().by_split}
    assert rates == pytest.approx(FRAME.groupby("split")["flipped"].mean().to_dict())


@pytest.mark.parametrize("given", ["embeddings", "array", "frame", "files"])
def test_their_own_arrays_rank_texts_that_say_nothing_and_measure_nothing(write, given):
    frame = (
        planted.corpus(200, flips=0.1).assign(text=[f"ticket {i}" for i in range(200)]).sample(frac=1, random_state=0)
    )
    frame.iloc[3, frame.columns.get_loc("text")] = ""
    truth = pd.get_dummies(frame["truth"]).astype(float)
    if given == "files":
        np.save("x.npy", truth), truth.iloc[:, ::-1].to_parquet("p.parquet", index=False)
        write(frame, classes=CLASSES, judges=[], embeddings="x.npy", pred_probs="p.parquet")
        study = casekit.load()
    else:
        arrays = {"embeddings": {"embeddings": truth.to_numpy()}, "array": {"pred_probs": truth.to_numpy()}}
        study = casekit.from_frame(frame, judges=[], **arrays.get(given, {"pred_probs": truth[CLASSES][::-1]}))

    run, flipped = study.judge(), frame[frame["flipped"] & (frame["text"] != "")]
    assert (run.ok, run.measured, run.unsupported.rate) == (True, False, None)
    assert set(study.rows().nsmallest(len(flipped), "support")["text"]) == set(flipped["text"])


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"embeddings": np.ones((299, 4))}, "299 rows, and the data 300"),
        ({"embeddings": np.full((300, 4), np.nan)}, "row 1 has a missing value"),
        ({"pred_probs": np.ones((300, 4))}, "4 columns for 5 classes"),
        ({"pred_probs": np.full((300, 5), -3.0)}, "not logits"),
        ({"pred_probs": pd.DataFrame({"Waste": [1.0] * 300})}, "no column for 'Noise'"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(arrays, cause):
    with pytest.raises(casekit.InputError, match=cause):
        casekit.from_frame(FRAME, **arrays)


def test_results_are_short_in_a_notebook_and_one_judge_is_named():
    study = casekit.from_frame(FRAME.replace("Noise", "<b>Noise"), judges=planted.JUDGE)

    for result in [study.judge(), study.audit(), study.taxonomy(), study.graph(), study.export_targets(), study.fix()]:
        assert 20 < len(repr(result)) < 2000 and "<b>Noise" not in result._repr_html_()
    assert "rests on one judge, truth" in repr(study.headline())


def test_digits_typed_as_text_are_in_scikit_learns_order_too():
    frame = pd.DataFrame({"text": [f"text {i}" for i in range(30)], "label": [2, 10, 1] * 10})
    for labels in (frame["label"], frame["label"].astype(str)):
        names = casekit.from_frame(frame.assign(label=labels), judges=[]).corpus.rubric.names
        assert names == [str(label) for label in np.unique(labels)]
