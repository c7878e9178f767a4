from pathlib import Path

import click

import casekit
from casekit.cli.common import PATH, corpus_options, for_display, print_and_exit


def _share(text: str) -> float:
    share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 <= share < 1:
        raise ValueError("give a share under 1, such as 0.05 or 5%")
    return share


@click.command("audit")
@corpus_options
@click.option("--rows", type=PATH, help="Write each row's verdict: .csv, .tsv, .xlsx, .jsonl or .parquet.")
@click.option(
    "--fail-above",
    type=_share,
    metavar="SHARE",
    help="Exit with 3 if the rate's lower bound is over this, and with 1 if it is not measured.",
)
def command(corpus: Path, judges: tuple[str, ...], rows: Path | None, fail_above: float | None) -> None:
    """Unsupported-label rates, by class and by period; policy differences and suspect mappings."""
    from casekit.output import findings, tables

    study = casekit.load(corpus)
    result = study.audit(judges=judges, rows=rows)
    audit = for_display(result, study)
    status = None
    if fail_above is not None:
        status, verdict = findings.gate(audit, fail_above)
        result.notes.append(verdict)
    headline, rises = findings.rate(audit), findings.rises(audit)
    print_and_exit(
        result,
        headline[:1]
        + rises
        + headline[1:]
        + findings.changes(audit)[len(rises) :]
        + findings.causes(audit)
        + findings.splits_and_copies(audit)
        + findings.next_step(audit),
        tables.rates(audit) + tables.policy(audit) + tables.human(audit),
        status,
    )
