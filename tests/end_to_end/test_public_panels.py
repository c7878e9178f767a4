"""Real models as the panel, on the public data in ../shared/data."""

import pandas as pd
import pytest

from benchmarks.panels import with_panel
from benchmarks.product import calibration
from tests.conftest import SHARED

pytestmark = [pytest.mark.shared, pytest.mark.slow]


@pytest.mark.parametrize("name", ["uk-acts", "cebab"])
def test_the_model_ranks_no_worse_than_any_witness_and_fix_mends_the_file(name, tmp_path):
    corpus = with_panel(name, SHARED)
    figures = calibration.with_no_answers(corpus, calibration.judged(corpus, tmp_path))

    assert figures["precision"] >= figures["best witness"]
    assert figures["wrong after fix"] < 0.9


def test_a_rare_topic_against_everything_else_is_ranked_without_descriptions(cli):
    cli("init", SHARED / "reported/rare.csv")
    cli("judge", status=1)
    cli("audit", "--rows", "rows.csv", status=1)
    wrong = pd.read_json(SHARED / "reported/expected.json")["rare.csv"]["wrong"]

    assert pd.read_csv("rows.csv").nlargest(10, "p_wrong")["id"].isin(wrong).sum() >= 7
