from pathlib import Path

import click

import casekit
from casekit.cli.common import PATH, corpus_options, for_display, print_and_exit


@click.command("taxonomy")
@corpus_options
@click.option("--rows", type=PATH, help="Write the catch-all rows with their suggested classes.")
@click.option(
    "-o", "--output", type=PATH, metavar="FOLDER", help="Write the merges' mapping, and a corpus that uses it."
)
def command(corpus: Path, judges: tuple[str, ...], rows: Path | None, output: Path | None) -> None:
    """Advice on the class list: merges, unclear boundaries, and what the catch-all holds."""
    from casekit.taxonomy.sentences import advice_lines, advice_tables

    study = casekit.load(corpus)
    result = study.taxonomy(judges=judges, rows=rows, merged=output)
    print_and_exit(result, advice_lines(result, output), advice_tables(for_display(result, study)))
