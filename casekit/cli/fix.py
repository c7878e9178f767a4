from pathlib import Path
from typing import Any

import click

import casekit
from casekit.cli.common import PATH, corpus_options, print_result


@click.command("fix")
@corpus_options
@click.option("-o", "--output", type=PATH, required=True, help="A file with your file's suffix, or a folder.")
@click.option(
    "--accept",
    type=click.Choice(["panel", "suggested"]),
    help="Also take the panel's clear corrections, or fill the rows that need a class.",
)
@click.option("--changes", type=PATH, metavar="FILE", help="List each changed cell: id, from, to, source and column.")
@click.option("--no-columns", "columns", flag_value=False, default=True, help="Add no column to your file.")
def command(corpus: Path, output: Path, **options: Any) -> None:
    """Write your own file with the labels that people corrected."""
    study = casekit.load(corpus)
    print_result(study.fix(output, **options), study)
