from pathlib import Path

import click

import casekit
from casekit.cli.common import corpus_options, print_and_exit


@click.command("calibrate")
@corpus_options
def command(corpus: Path, judges: tuple[str, ...]) -> None:
    """Measure each judge and the panel against people's answers."""
    from casekit.output import calibration

    result = casekit.load(corpus).calibrate(judges=judges)
    print_and_exit(result, calibration.sentences(result), calibration.tables(result, plot=True))
