from pathlib import Path
from types import SimpleNamespace

import click

import casekit
from casekit.cli.common import PATH, corpus_options, print_and_exit


@click.command("review")
@corpus_options
@click.option("-o", "--out", type=PATH, help="Write a blind sheet: .xlsx or .csv.")
@click.option("--rows", type=int, default=100, show_default=True, help="About how many rows the sheet has.")
@click.option("--seed", type=click.IntRange(0), help="Seed for the draw.")
@click.option("--in", "returned", type=PATH, help="Store the answers in a returned sheet.")
@click.option("--reviewer", metavar="NAME", help="Whose sheet it is, if the sheet does not say.")
def command(
    corpus: Path,
    judges: tuple[str, ...],
    out: Path | None,
    rows: int,
    seed: int | None,
    returned: Path | None,
    reviewer: str | None,
) -> None:
    """Have people judge a sample, and correct the rate to their standard."""
    from casekit.output import findings, tables

    if out and returned:
        raise click.UsageError("Give --out or --in, not both.")
    study = casekit.load(corpus)
    if out:
        count = study.review_out(out, rows=rows, seed=seed, judges=judges)
        line = f"Wrote {count:,} texts to {out}. When it comes back, whole or in part: casekit review --in {out}"
        print_and_exit(SimpleNamespace(path=str(out), rows=count, notes=[]), [line])
    stored = [f"Stored {study.review_in(returned, reviewer=reviewer):,} answers."] if returned else []
    result = study.headline(judges=judges)
    if not result.human:
        result.notes.append("No review applies to these rows and classes. Start with: casekit review --out sheet.xlsx")
    print_and_exit(result, stored + findings.rate(result), tables.human(result))
