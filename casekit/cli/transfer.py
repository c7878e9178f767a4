from dataclasses import fields
from pathlib import Path
from typing import Any

import click

import casekit
from casekit.cli.common import PATH, confirmation, corpus_options, print_and_exit, seed_option, spending_options
from casekit.training.transfer.experiment import PROTOCOLS, TARGETS, Experiment


@click.command("transfer")
@corpus_options
@click.option(
    "--learner",
    "learners",
    multiple=True,
    default=Experiment.learners,
    help="tfidf (default), encoder[:MODEL], nearest[:MODEL], nli[:MODEL], llm:NAME, "
    "llm-few-shot:NAME or llm-names:NAME. Repeatable.",
)
@click.option("--protocol", "protocols", type=click.Choice(PROTOCOLS), multiple=True, help="By default the first two.")
@click.option("--targets", type=click.Choice(TARGETS), multiple=True, help="By default all that the judged rows allow.")
@click.option("--fill", type=click.Choice(["local"]), help="Give sets to training rows that the panel never saw.")
@click.option("--cap", default=Experiment.cap, show_default=True, help="The most training rows from one group.")
@seed_option
@click.option("--seeds", default=Experiment.seeds, help="Repeat with this many seeds.")
@click.option("--keep-duplicates", is_flag=True, help="Keep training rows that repeat a test text.")
@click.option("--mapping", type=PATH, help="Train and score in a coarser taxonomy: YAML of `class: coarser class`.")
@click.option("--epochs", default=Experiment.epochs, show_default=True, help="For encoders.")
@click.option("--learning-rate", default=Experiment.learning_rate, show_default=True, help="For encoders.")
@click.option("--save", type=PATH, help="Also train on every group's training rows, and save the models here.")
@spending_options
def command(corpus: Path, judges: tuple[str, ...], **options: Any) -> None:
    """Measure what a classifier loses on a new group, and whether sets help."""
    experiment = {field.name: options.pop(field.name) for field in fields(Experiment)}
    spending = casekit.Spending(confirm=confirmation(options["yes"], options["max_cost"]), **options)
    result = casekit.load(corpus).transfer(judges=judges, spending=spending, **experiment)
    print_and_exit(result, *result.summary())
