"""A command's answer fits one screen."""

import pytest

from casekit.cli.terminal import show
from casekit.display import Table
from tests.support import planted

ROWS = [[f"class {k}", str(k)] for k in range(300)]


@pytest.mark.parametrize("sentences", [0, 5, 12])
def test_a_table_gets_the_room_that_the_sentences_leave(capsys, sentences):
    show(["A finding."] * sentences, [Table("Classes", ["class", "rows"], ROWS)])

    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 24
    assert "of 300; --json has all" in lines[0]
    assert lines.count("A finding.") == sentences


def test_a_table_that_was_asked_for_is_whole(capsys):
    show(["A finding."], [Table("Classes", ["class", "rows"], ROWS, whole=True)])

    assert "class 299" in capsys.readouterr().out


def test_the_commands_fit_on_a_corpus_with_groups_and_wrong_labels(cli, write):
    frame = planted.corpus(400, yard=0.2, trees_in="C", flips=0.1)
    columns = {"id": "id", "group": "city", "native": "native"}
    write(frame, classes=planted.CLASSES, columns=columns, judges=planted.JUDGE, predictions="truth")
    frame[["id"]].assign(gold=frame["truth"]).head(100).to_csv("gold.csv", index=False)
    commands = ["judge", "floors", "review --in gold.csv --random", "audit", "calibrate", "graph", "score", "taxonomy"]

    for command in [*commands, "suggest --new rows.csv -o new.csv", "fix --accept panel -o fixed.csv"]:
        assert len(cli(*command.split()).splitlines()) <= 24, command
