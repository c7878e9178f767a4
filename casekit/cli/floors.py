from pathlib import Path

import click

import casekit
from casekit.cli.common import corpus_options, print_result


@click.command("floors")
@corpus_options
def command(corpus: Path, judges: tuple[str, ...]) -> None:
    """Check that each judge can tell right labels from wrong."""
    study = casekit.load(corpus)
    print_result(study.floors(judges=judges), study)
