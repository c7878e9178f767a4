from pathlib import Path
from typing import Any

import click

import casekit
from casekit.cli.common import PATH, corpus_options, finish, prediction_options


@click.command("report")
@corpus_options
@click.option("-o", "--output", type=PATH, default="report.html", show_default=True)
@prediction_options
def command(corpus: Path, output: Path, **options: Any) -> None:
    """Write every finding to one offline HTML page."""
    finish(casekit.load(corpus).report(output, **options), [f"Wrote {output}."])
