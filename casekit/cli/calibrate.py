from pathlib import Path

import click

import casekit
from casekit.cli.common import corpus_options, print_result


@click.command("calibrate")
@corpus_options
def command(corpus: Path, judges: tuple[str, ...]) -> None:
    """Measure each judge and the panel against people's answers."""
    study = casekit.load(corpus)
    print_result(study.calibrate(judges=judges), study)
