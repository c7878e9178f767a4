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
    from casekit.training.sentences import leaderboard_summary

    study = casekit.load(corpus)
    result = study.score(**options)
    print_and_exit(result, *leaderboard_summary(for_display(result, study), by))
