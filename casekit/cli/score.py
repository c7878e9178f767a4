from pathlib import Path
from typing import Any

import click

import casekit
from casekit.cli.common import corpus_options, for_display, prediction_options, print_and_exit


@click.command("score")
@corpus_options
@prediction_options
@click.option("--by", type=click.Choice(["group", "class"]), multiple=True, help="Also print scores by this.")
def command(corpus: Path, by: tuple[str, ...], **options: Any) -> None:
    """Rank classifiers on strict and defensible scores."""
    from casekit.training.sentences import class_tables, group_tables, leaderboard_tables, ranking_lines

    study = casekit.load(corpus)
    result = study.score(**options)
    board = for_display(result, study)
    details = [table for key in by for table in {"group": group_tables, "class": class_tables}[key](board)]
    print_and_exit(result, ranking_lines(board), leaderboard_tables(board) + details)
