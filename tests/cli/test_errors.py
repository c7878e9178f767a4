"""Errors, exit statuses, and the files that a command refuses to write."""

from pathlib import Path

import click
import pytest

import casekit
from casekit.cli import main
from tests.support import planted
from tests.support.sheets import give_gold


def test_no_output_goes_over_an_input(cli, voted):
    before = Path("rows.csv").read_bytes()
    Path("link.csv").symlink_to("rows.csv")
    for command in (
        ["audit", "--rows", "rows.csv"],
        ["export-targets", "-o", "link.csv"],
        ["graph", "--graphml", "corpus.yaml"],
    ):
        assert "inputs" in cli(*command, status=2)

    assert Path("rows.csv").read_bytes() == before


def test_errors_are_one_message(cli, voted):
    assert "not among this corpus's judges" in cli("audit", "--judge", "z", "--json", status=2)["error"]
    assert "casekit init rows.csv" in cli("judge", "rows.csv", status=2)
    assert "must end in" in cli("audit", "--rows", "r.doc", status=2)


def test_fail_above_compares_the_lower_bound_with_a_share(cli, write):
    write(planted.corpus(400, flips=0.2), classes=planted.CLASSES, judges=planted.JUDGE)

    low = cli("audit", "--json", "--fail-above", "10%", status=3)["unsupported"]["low"]

    assert "not surely" in cli("audit", "--fail-above", low + 0.001, status=1)
    cli("audit", "--fail-above", 5, status=2)  # neither a share nor a percentage


def test_fail_above_does_not_pass_a_rate_that_is_not_measured(cli, write):
    write(planted.corpus(400), classes=planted.CLASSES)
    assert "not measured" in cli("audit", "--fail-above", 0.1, status=1)


def test_no_option_with_one_value_can_be_given_twice(cli):
    for name, command in main.commands.items():
        for option in command.params:
            if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                output = cli(name, option.opts[0], "1", f"{option.opts[-1]}=2", status=2)
                assert f"{option.opts[-1]} takes one value" in output
    assert "--wait takes one value" in cli("judge", "--wait", "--no-wait", status=2)
    assert "takes one value" in cli("fetch", "none", "-O", "a=1", "-O", "a=2", status=2)


def test_a_flag_or_a_repeatable_option_can_be_given_twice(cli, voted):
    assert cli("floors", "--judge", "a", "--judge", "b", "--json", "--json")["judges"][1]["name"] == "b"


def test_from_frame_makes_its_folder():
    frame = planted.corpus(40)
    give_gold(casekit.from_frame(frame, "new/folder", columns={"id": "id"}), frame)
    assert Path("new/folder/.casekit/store.sqlite").exists()
    with pytest.raises(casekit.InputError, match="gold.csv cannot be the folder"):
        casekit.from_frame(frame, "gold.csv")
