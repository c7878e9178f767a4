from pathlib import Path

import click

import casekit
from casekit.cli.common import PATH, corpus_argument, json_option, print_and_exit, print_result


@click.command("map")
@corpus_argument
@json_option
@click.option("--to", metavar="CLASSES", help="Draft a mapping to this built-in list, file or codebook.")
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="FOLDER",
    help="Write corpus.yaml and mapping.csv here. Lines that are there stay, and new categories are added.",
)
def command(corpus: Path, to: str | None, output: Path | None) -> None:
    """Draft a mapping from the data's categories to a class list, or check the one in use."""
    if to is None and output is None:
        study = casekit.load(corpus)
        print_result(study.map(), study)

    from casekit.mapping.commands import draft_mapping
    from casekit.study import corpus_file

    # The corpus is not loaded under its own classes, which may lack the categories that have come since.
    file = corpus_file(corpus)
    result = draft_mapping(casekit.read_yaml(file), file.parent, file, to, output)
    print_and_exit(result, *result.summary())
