from pathlib import Path
from typing import Any

import click

import casekit
from casekit.cli.common import confirmation, corpus_options, print_and_exit, print_result, spending_options


@click.command("judge")
@corpus_options
@click.option("--dry-run", is_flag=True, help="Show calls, cost and time. Sends nothing and loads no model.")
@click.option("--sample", type=int, metavar="N", help="Ask the panel about only N texts, and estimate the rest.")
@click.option("--each-group", is_flag=True, help="Give each group an equal share of the sample, for a rate of its own.")
@click.option("--worst", type=int, metavar="N", help="Ask the panel about the N likeliest mistakes, in rounds.")
@click.option(
    "--unsorted", type=int, metavar="N", help="Ask the panel about the N least certain rows that need a class."
)
@click.option("--reviewed", is_flag=True, help="Ask the panel only about the texts that people have answered.")
@click.option("--afresh", is_flag=True, help="Ask again where the replies did not see a class that has been added.")
@click.option("--seed", type=click.IntRange(0), help="Seed for the sample and the order of calls.")
@click.option("--explain", is_flag=True, help="Have a hosted judge say in a sentence what speaks against a label.")
@spending_options
@click.option("--keep-going", is_flag=True, help="Do not stop a judge that fails its checks.")
@click.option("--refit", is_flag=True, help="Fit the local judge to today's rows; its verdicts may change.")
@click.option("--engine", type=click.Choice(["process", "ray"]), default="process", help="Where local judges run.")
def command(corpus: Path, dry_run: bool, refit: bool, **options: Any) -> None:
    """Judge what is not yet judged, then print the worst rows and any rate."""
    study = casekit.load(corpus)
    if dry_run:
        plan = study.plan(**options)
        print_and_exit(plan, *plan.summary())
    run = study.judge(refit=refit, confirm=confirmation(options["yes"], options["max_cost"]), **options)
    print_result(run, study)
