from pathlib import Path
from typing import Any

import click

import casekit
from casekit.cli.common import PATH, by_option, corpus_options, for_display, print_and_exit, share


@click.command("audit")
@corpus_options
@click.option("--rows", type=PATH, help="Write each row's verdict: .csv, .tsv, .xlsx, .jsonl or .parquet.")
@by_option
@click.option(
    "--fail-above",
    type=share,
    metavar="SHARE",
    help="Exit with 3 if the rate is surely over this, and with 1 if it could not be checked.",
)
@click.option("--latest", is_flag=True, help="Apply --fail-above to the latest period, not the whole file.")
def command(corpus: Path, fail_above: float | None, latest: bool, **options: Any) -> None:
    """The rate of wrong labels, by class, group and period, and its causes."""
    from casekit.audit.gate import gate, gate_on_latest
    from casekit.audit.sentences import audit_on_screen

    if latest and fail_above is None:
        raise click.UsageError("--latest goes with --fail-above, as in: --fail-above 10% --latest")
    study = casekit.load(corpus)
    audit = study.audit(**options)
    status = None
    if fail_above is not None:
        status, verdict = (gate_on_latest if latest else gate)(audit, fail_above)
        audit.notes.append(verdict)
    print_and_exit(audit, *audit_on_screen(for_display(audit, study), options["by"]), status)
