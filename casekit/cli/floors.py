from pathlib import Path

import click

import casekit
from casekit.cli.common import corpus_options, for_display, print_and_exit


@click.command("floors")
@corpus_options
def command(corpus: Path, judges: tuple[str, ...]) -> None:
    """Check that each judge can tell right labels from wrong."""
    from casekit.output import findings, tables

    study = casekit.load(corpus)
    result = study.floors(judges=judges)
    floors = for_display(result, study)
    print_and_exit(
        result,
        findings.certification(floors) + findings.misread(floors),
        tables.floors(floors) + tables.misread(floors) + tables.agreement(floors.agreement),
    )
