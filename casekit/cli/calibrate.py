from pathlib import Path

import click

import casekit
from casekit.cli.common import corpus_options, for_display, print_and_exit


@click.command("calibrate")
@corpus_options
def command(corpus: Path, judges: tuple[str, ...]) -> None:
    """Measure each judge and the panel against people's answers."""
    from casekit.output import calibration

    study = casekit.load(corpus)
    result = study.calibrate(judges=judges)
    shown = for_display(result, study)
    print_and_exit(result, calibration.sentences(shown), calibration.tables(shown, plot=True))
