"""`audit` fits a screen, and `--by` has the rest."""

from pathlib import Path

import pytest

from casekit.corpus.parts import BUILT_IN
from tests.support import planted


@pytest.fixture
def cities(write):
    frame = planted.corpus(300, flips=0.1)
    frame.loc[:3, "label"] = "Other"
    frame["group"] = frame["city"]
    frame["split"] = ["early", "late"] * 150  # not the column for that part
    write(frame, columns={"group": "group"}, exclude=["Other"], **planted.PLAIN)


def titles(output):
    return [line for line in output.splitlines() if line.startswith("By ") and not line.endswith(".")]


@pytest.mark.usefixtures("cities")
def test_tables_come_when_they_are_asked_for(cli):
    plain = cli("audit")
    assert titles(plain) == ["By group"]
    assert len(plain.splitlines()) < 20
    assert "add --by and one of: group, class" in plain

    assert titles(cli("audit", "--by", "class", "--by", "group")) == ["By class", "By group"]
    assert titles(cli("audit", "--by", "split")) == ["By “split”"]
    assert "no table by 'period'" in cli("audit", "--by", "period")


@pytest.mark.usefixtures("cities")
def test_json_and_the_report_take_every_part_and_lose_nothing(cli):
    every_part = [word for name in BUILT_IN for word in ("--by", name)]
    plain, asked = cli("audit", "--json"), cli("audit", *every_part, "--json")

    assert set(asked.pop("by_column")) == {"group", "native", "split"}
    assert plain.pop("by_column") == {}
    assert plain == asked and plain["by_class"]
    cli("report", *every_part)
    assert "By class" in Path("report.html").read_text("utf-8")


@pytest.mark.usefixtures("cities")
def test_judge_and_the_report_count_the_rows_left_out_and_audit_does_not(cli):
    cli("report")
    said = "Rows left out: excluded (4)."

    assert said in cli("judge") and said in Path("report.html").read_text("utf-8")
    assert said not in cli("audit")
