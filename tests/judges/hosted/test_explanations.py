"""Reasons for flagged rows, bought with `--explain`."""

from pathlib import Path

import pandas as pd
import pytest

import casekit
from tests.support import planted
from tests.support.vendor import RUN, honest


def test_explanations_reach_rows_and_report_and_are_bought_once(cli, noisy_corpus, vendor):
    frame = noisy_corpus(60, concurrency=1)
    vendor.answer = lambda text: (
        '{"reason": "It is <b>odd</b>."}' if "filed_under" in str(vendor.bodies[-1]) else honest(text)
    )
    assert cli(*RUN, "--explain")["calls"] == 60 + frame["flipped"].sum()
    assert cli(*RUN, "--explain")["calls"] == 0

    cli("audit", "--rows", "out.csv")
    assert pd.read_csv("out.csv")["reason"].eq("It is <b>odd</b>.").equals(frame["flipped"])

    cli("report")
    assert "It is &lt;b&gt;odd" in Path("report.html").read_text()


def test_explanations_share_the_cap_and_need_consent(cli, noisy_corpus, vendor):
    noisy_corpus(60, price={"input": 100, "output": 0})
    vendor.usage = 1000, 10

    run = cli("judge", "--explain", "--max-cost", 6.25, "--json", status=1)

    assert run["judged"] == 60
    assert 6 < run["cost"] <= 6.25
    assert "Nothing was sent" in cli("judge", "--explain", status=2)


def test_explanations_need_a_hosted_judge():
    study = casekit.from_frame(planted.corpus(9), **planted.PLAIN)

    with pytest.raises(casekit.InputError, match="needs a hosted judge"):
        study.judge(explain=True)
