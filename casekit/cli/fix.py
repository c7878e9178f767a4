from pathlib import Path

import click

import casekit
from casekit.cli.common import PATH, corpus_options, print_and_exit


@click.command("fix")
@corpus_options
@click.option("-o", "--output", type=PATH, required=True, help="The corrected table. Give it your file's suffix.")
@click.option("--accept", type=click.Choice(["panel"]), help="Also take the panel's clear corrections.")
def command(corpus: Path, judges: tuple[str, ...], output: Path, accept: str | None) -> None:
    """Write your own table with the labels that people corrected."""
    from casekit.output import findings, tables

    fixed = casekit.load(corpus).fix(output, accept=accept, judges=judges)
    print_and_exit(fixed, findings.fixed(fixed), tables.changes(fixed))
