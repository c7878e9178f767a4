from pathlib import Path

import click

import casekit
from casekit.cli.common import PATH, corpus_argument, json_option, print_result, share


@click.command("suggest")
@corpus_argument
@json_option
@click.option("--new", type=PATH, metavar="FILE", help="A table of new texts. Without it, the rows that need a class.")
@click.option(
    "--max-error",
    type=share,
    default="5%",
    metavar="SHARE",
    help="The most of the `auto` rows that may be filed otherwise, in the long run.",
)
@click.option("-o", "--output", type=PATH, required=True, help="A .csv, .tsv, .xlsx, .jsonl or .parquet file.")
def command(corpus: Path, new: Path | None, max_error: float, output: Path) -> None:
    """A class for each new or unlabelled text, and which of them need no person."""
    study = casekit.load(corpus)
    print_result(study.suggest(new, output, max_error=max_error), study)
