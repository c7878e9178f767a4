from pathlib import Path
from typing import Any

import click

import casekit
from casekit.cli.common import PATH, corpus_options, prediction_options, print_result
from casekit.shell import argument


@click.command("graph")
@corpus_options
@prediction_options
@click.option("--graphml", type=PATH, help="Write the graph to this GraphML file.")
@click.option("--merge-to", type=int, metavar="K", help="Write a class list, mapping and corpus.yaml of K classes.")
@click.option("-o", "--output", type=PATH, help="The folder for --merge-to. By default merged-K, beside CORPUS.")
def command(corpus: Path, merge_to: int | None, output: Path | None, **options: Any) -> None:
    """Which classes are acceptable together, and which merges would help."""
    if output and merge_to is None:
        raise click.UsageError("-o is the folder for --merge-to. For the graph itself, use --graphml FILE.")
    study = casekit.load(corpus)
    graph = study.graph(**options)
    if merge_to is not None:
        merged = study.merge_to(merge_to, output, judges=options["judges"])
        graph.notes.append(f"Wrote the merged taxonomy. Next: casekit judge {argument(merged)}")
    print_result(graph, study)
