import sys
from pathlib import Path
from typing import Any

import click

import casekit
from casekit.cli.common import PATH, json_option, print_and_exit
from casekit.errors import quoted
from casekit.shell import is_terminal


@click.command("init")
@click.argument("data", type=PATH, nargs=-1)
@click.option("-o", "--output", type=PATH, default="corpus.yaml", show_default=True, help="The file to write.")
@click.option("--text", metavar="COLUMN", multiple=True, help="The text column, if the guess is wrong. Repeatable.")
@click.option("--label", metavar="COLUMN", multiple=True, help="The recorded label's column. Repeatable.")
@click.option("--codings", metavar="COLUMN", multiple=True, help="One coder's column of labels. Repeatable.")
@click.option("--parent", metavar="COLUMN", help="The column with the level above the label.")
@click.option("--id", metavar="COLUMN", help="The id column.")
@click.option("--ticket", metavar="COLUMN", help="The id that the messages of one ticket share.")
@click.option("--group", metavar="COLUMN", help="The column of cities, companies or desks.")
@click.option("--coder", metavar="COLUMN", help="The column that says who coded each row.")
@click.option("--weight", metavar="COLUMN", help="The column with what each row stands for, as in a survey.")
@click.option("--codebook", type=PATH, help="A classification as it is published: .csv, .tsv or .xlsx.")
@click.option("--rules", metavar="NAME", help="Map the labels to a built-in class list by the rules of that name.")
@click.option("--force", is_flag=True, help="Replace an existing file.")
@click.option("--update", is_flag=True, help="Add new categories, and any DATA, to the existing file.")
@json_option
def command(
    data: tuple[Path, ...],
    output: Path,
    codebook: Path | None,
    rules: str | None,
    force: bool,
    update: bool,
    **columns: Any,
) -> None:
    """Write a corpus.yaml from the columns and labels of a table, or of several."""

    def describe(code: str) -> str:
        return click.prompt(f"What does label {quoted(code)} mean?", default="", show_default=False, err=True)

    named_columns = {role: name for role, name in columns.items() if name}
    if update and (named_columns or codebook or rules or force):
        raise click.UsageError("--update keeps the file's settings, so it takes no other option.")
    if update:
        written = casekit.update(output, data)
        print_and_exit(written, written.summary)
    if not data:
        raise click.UsageError("Name the table: casekit init DATA")
    written = casekit.init(
        data, output, named_columns, rules, force, describe if is_terminal(sys.stdin) else None, codebook
    )
    print_and_exit(written, written.summary)
