"""The leaderboard of models' predictions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support import planted
from tests.support.studies import grouped_study


def test_a_perfect_score_on_few_rows_keeps_its_width():
    frame = planted.corpus(9)
    [model] = grouped_study(frame.assign(model=frame["label"]), predictions=["model"]).score().models

    assert model.intervals["accuracy"] == pytest.approx((0.70, 1), abs=0.01)
    assert all(low < 0.5 for group in model.groups for low, _ in group.intervals.values())
    assert model.group_mean.intervals["accuracy"][0] < 0.8
    assert all(item.f1.low < 0.8 for item in model.classes)


@pytest.fixture
def three_models():
    """`exact` copies the labels, `other` files yard waste defensibly under Trees, and `sloppy` leaves the list."""
    frame = planted.corpus(600, yard=0.3)
    return frame.assign(
        exact=frame["label"],
        other=frame["label"].mask(frame["native"] == "Yard", "Trees"),
        sloppy=frame["label"].mask(frame.index % 10 == 0, "banana"),
    )


def test_gaps_between_models_vanish_flip_or_hold_under_defensible_scoring(three_models):
    board = grouped_study(three_models, predictions=["exact", "other", "sloppy"]).score()

    changes = {frozenset((gap.a, gap.b)): gap.change for gap in board.differences}
    assert changes[frozenset(("exact", "other"))] == "vanishes"
    assert changes[frozenset(("other", "sloppy"))] == "flips"
    assert changes[frozenset(("exact", "sloppy"))] == "holds"


def test_defensible_errors_are_rescued_and_answers_off_the_list_are_counted(three_models):
    board = grouped_study(three_models, predictions=["exact", "other", "sloppy"]).score()

    models = {model.name: model for model in board.models}
    assert (models["other"].rescued, models["other"].multi_label_accuracy.rate) == (1, 0)
    assert models["sloppy"].off_list == 60


def test_scores_come_by_group_without_each_group_and_for_the_majority_class(three_models):
    board = grouped_study(three_models, predictions=["exact", "other", "sloppy"]).score()

    [other] = [model for model in board.models if model.name == "other"]
    right = three_models["other"] == three_models["label"]
    assert other.group_mean.accuracy == pytest.approx(np.mean([group.accuracy for group in other.groups]))
    assert other.without[0].accuracy == pytest.approx(right[three_models["city"] != "A"].mean())
    assert board.majority.accuracy == (three_models["label"] == "Waste").mean()


@pytest.fixture
def predictions(write):
    """Perfect predictions, with ids and labels spelled otherwise than in the corpus. Ten rows are unjudged."""
    frame = planted.corpus(100)
    frame.loc[:9, "truth"] = ""
    write(frame, **planted.GROUPED)
    return pd.DataFrame({"ID": frame["id"] + " ", "Truth": frame["label"].str.upper(), "confidence": 0.5})


def test_predictions_from_a_file_are_joined_by_id(cli, predictions):
    partial_and_reversed = predictions[:80][::-1]
    Path("p.csv").write_text("Model run\n" + partial_and_reversed.to_csv(sep=";", index=False), encoding="utf-16")

    [model] = cli("score", "--predictions", "p.csv", "--json")["models"]

    assert (model["accuracy"], model["rows"], model["missing"], model["never_asked"]) == (1, 80, 20, 10)
    assert model["also_judge"] == "truth"


def test_predictions_with_a_repeated_id_are_refused(cli, predictions):
    pd.concat([predictions, predictions]).to_csv("p.csv", index=False)
    assert "appears twice" in cli("score", "--predictions", "p.csv", status=2)
