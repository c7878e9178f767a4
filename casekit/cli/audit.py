from pathlib import Path

import click

import casekit
from casekit.cli.common import PATH, corpus_options, print_and_exit


@click.command("audit")
@corpus_options
@click.option("--rows", type=PATH, help="Write each row's verdict: .csv, .tsv, .xlsx, .jsonl or .parquet.")
def command(corpus: Path, judges: tuple[str, ...], rows: Path | None) -> None:
    """Unsupported-label rates, policy differences and suspect mappings."""
    from casekit.output import findings, tables

    audit = casekit.load(corpus).audit(judges=judges, rows=rows)
    print_and_exit(
        audit,
        findings.rate(audit) + findings.causes(audit) + findings.next_step(audit),
        tables.rates(audit) + tables.policy(audit) + tables.human(audit),
    )
