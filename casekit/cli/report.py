from pathlib import Path
from typing import Any

import click

import casekit
from casekit.cli.common import PATH, corpus_options, prediction_options, print_and_exit


@click.command("report")
@corpus_options
@click.option("-o", "--output", type=PATH, default="report.html", show_default=True, help="The page to write.")
@click.option("--no-texts", "texts", flag_value=False, default=True, help="Leave out texts, their phrases and ids.")
@prediction_options
def command(corpus: Path, output: Path, **options: Any) -> None:
    """Write every finding to one offline HTML page."""
    print_and_exit(
        casekit.load(corpus).report(output, **options), [f"Wrote {output}. Next: `casekit review`, then `casekit fix`."]
    )
