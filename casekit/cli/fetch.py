from pathlib import Path

import click

import casekit
from casekit.cli.common import PATH, json_option, print_and_exit


@click.command("fetch")
@click.argument("adapter")
@click.argument("corpus", type=PATH, default="corpus.yaml")
@click.option("-O", "--option", "options", metavar="KEY=VALUE", multiple=True, help="An adapter option. Repeatable.")
@json_option
def command(adapter: str, corpus: Path, options: tuple[str, ...]) -> None:
    """Download an adapter's data, and write CORPUS if it is missing."""
    settings = dict(option.partition("=")[::2] for option in options)
    if len(settings) < len(options):
        raise click.UsageError("An adapter's option takes one value, and one was given twice. Keep one.")
    written = casekit.fetch(adapter, corpus, settings)
    print_and_exit(written, written.summary)
