from pathlib import Path
from typing import Any

import click

import casekit
from casekit.cli.common import PATH, by_option, corpus_options, prediction_options, print_and_exit
from casekit.shell import hint


@click.command("report")
@corpus_options
@click.option("-o", "--output", type=PATH, help="The page to write: report.html, or report-no-texts.html.")
@click.option("--no-texts", "texts", flag_value=False, default=True, help="Leave out texts, their phrases and ids.")
@click.option("--bundle", type=PATH, metavar="FOLDER", help="Write methods, figures, tables and data for a paper.")
@by_option
@prediction_options
def command(corpus: Path, output: Path | None, bundle: Path | None, **options: Any) -> None:
    """Write every finding to one offline HTML page."""
    from casekit.evidence.sentences import next_step

    if not (output or bundle):
        output = Path("report.html" if options["texts"] else "report-no-texts.html")
    audit = casekit.load(corpus).report(output, bundle=bundle, **options)
    if bundle:
        lines = [f"Wrote {output}."] if output else []
        lines.append(f"Wrote {bundle}. In any copy of it, `casekit audit` gives the same figures.")
        if options["texts"]:
            lines.append("Names and street addresses in its texts are not masked; --no-texts leaves texts out.")
        print_and_exit(audit, lines)
    onward = next_step(audit) if audit.human and audit.human.rejected else []
    print_and_exit(
        audit, [f"Wrote {output}.", *(onward or [f"Next: {hint('review')}, then {hint('fix', '-o FILE')}."])]
    )
