from pathlib import Path

import click

import casekit
from casekit.cli.common import corpus_options, print_and_exit


@click.command("floors")
@corpus_options
def command(corpus: Path, judges: tuple[str, ...]) -> None:
    """Certify and rank the judges."""
    from casekit.output import findings, tables

    floors = casekit.load(corpus).floors(judges=judges)
    print_and_exit(
        floors,
        findings.certification(floors) + findings.misread(floors),
        tables.floors(floors) + tables.misread(floors) + tables.agreement(floors.agreement),
    )
