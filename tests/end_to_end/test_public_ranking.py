"""The local judge's quality on the public data in ../shared/data."""

import pytest

from benchmarks.corpora import referenced
from benchmarks.product import catch_alls, first_run, quality, sampling
from casekit import read_table
from tests.conftest import SHARED

pytestmark = [pytest.mark.shared, pytest.mark.slow]


def test_the_local_judge_against_the_vendors_and_as_their_screen(tmp_path):
    figures = first_run.figures(referenced("Honolulu", SHARED), tmp_path)
    assert figures["average precision"] >= 0.73
    assert figures["flagged and wrong"] / figures["flagged"] >= 0.7
    assert figures["wrong but supported"] <= 0.15
    assert figures["undecided"] <= 0.22

    corpus = referenced("Honolulu", SHARED)
    sampled = sampling.figures(corpus, 1 - corpus.study(tmp_path).rows()["support"].to_numpy(), seeds=100)
    assert sampled["coverage"] >= 0.92
    assert sampled["ratio"] < 0.8


@pytest.mark.parametrize("name", ["banking77", "cfpb"])
def test_class_names_alone_find_planted_errors(name, tmp_path):
    frame = dict(quality.mostly_right(SHARED))[name]
    frame = frame.sample(500, random_state=0) if name == "cfpb" else frame  # long texts; the benchmark reads them all
    figures = quality.by_names(frame, tmp_path)

    assert figures["to check first"][0] < 0.12
    assert figures["undecided"][0] <= 0.3
    assert figures["planted errors unsupported"][0] >= 0.6


@pytest.mark.parametrize(("name", "precision"), [("MSHA", 0.4), ("Konstanz", 0.28)])
def test_a_first_run_on_bare_names_ranks_the_wrong_labels_first(name, precision, tmp_path):
    figures = first_run.figures(referenced(name, SHARED), tmp_path)

    assert figures["average precision"] >= precision


def test_classes_that_are_added_by_name_do_not_take_other_topics(tmp_path):
    frame = read_table(SHARED / "banking77/test.csv").rename(columns={"category": "label"})

    figures = catch_alls.added_classes(catch_alls.with_large_catch_all(frame), tmp_path)

    assert figures["added: right"] >= 0.6
