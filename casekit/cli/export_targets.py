from pathlib import Path
from typing import Any

import click

import casekit
from casekit.cli.common import PATH, corpus_options, print_and_exit
from casekit.cli.receipts import TargetsFile


@click.command("export-targets")
@corpus_options
@click.option("-o", "--output", type=PATH, required=True, help="A .parquet, .jsonl or .csv file.")
@click.option("--soft", is_flag=True, help="Give shares: of the votes, or else by the chance that the label is wrong.")
@click.option(
    "--unsupported",
    type=click.Choice(["keep", "drop", "replace"]),
    default="keep",
    help="Keep a rejected label beside the judges' set (default), drop its row, or replace it with the set.",
)
@click.option("--fill", type=click.Choice(["local", "student"]), help="Give sets to the rows that nobody answered.")
@click.option("--dense", is_flag=True, help="Write the `targets` column even past 100 classes.")
def command(corpus: Path, output: Path, **options: Any) -> None:
    """Write multi-hot training targets."""
    targets = casekit.load(corpus).export_targets(output, **options)
    sources = targets.frame["source"].value_counts().to_dict()
    summary = TargetsFile(
        path=str(output),
        rows=len(targets.frame),
        sources=sources,
        classes=targets.classes,
        notes=targets.notes,
        ok=targets.ok,
    )
    by_source = ", ".join(f"{rows:,} {source}" for source, rows in sources.items())
    print_and_exit(
        summary,
        [f"Wrote {summary.rows:,} rows to {output}, with classes in the class list's order. Sources: {by_source}."],
    )
