"""What the commands share. Like them, it imports nothing heavy until it runs."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import click

from casekit.shell import hints_for, is_terminal

if TYPE_CHECKING:
    from casekit.display import Table
    from casekit.judges.protocol import JudgePlan
    from casekit.result import Result
    from casekit.study import Study

Decorator = Callable[[Any], Any]
Shown = TypeVar("Shown")
PATH = click.Path(path_type=Path)


def _together(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _naming_it_in_hints(context: click.Context, _: click.Parameter, corpus: Path) -> Path:
    context.with_resource(hints_for(corpus))
    return corpus


def share(text: str) -> float:
    value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 <= value < 1:
        raise ValueError("give a share under 1, such as 0.05 or 5%")
    return value


corpus_argument = click.argument("corpus", type=PATH, default="corpus.yaml", callback=_naming_it_in_hints)
json_option = click.option(
    "--json",
    is_flag=True,
    expose_value=False,
    callback=lambda ctx, _, value: ctx.meta.update(json=value),
    help="Print one JSON document.",
)
corpus_options = _together(
    corpus_argument,
    click.option("--judge", "judges", metavar="NAME", multiple=True, help="Use only this judge. Repeatable."),
    json_option,
)
by_option = click.option(
    "--by",
    metavar="PART",
    multiple=True,
    help="Give the rate by class, group, period, another part that `audit` names, or any column. Repeatable.",
)
seed_option = click.option("--seed", type=click.IntRange(0), default=0, help="Seed for everything random.")
prediction_options = _together(
    click.option("--predictions", type=PATH, multiple=True, help="A table with an id and a column for each model."),
    seed_option,
)
spending_options = _together(
    click.option("--yes", "-y", is_flag=True, help="Spend without asking."),
    click.option("--max-cost", type=float, metavar="DOLLARS", help="A hard cap on what this run spends."),
    click.option("--retry-failed", is_flag=True, help="Buy again the replies that were billed but unusable."),
    click.option("--batch", is_flag=True, help="Use the OpenAI and Anthropic batch APIs, at half price."),
    click.option("--wait/--no-wait", default=True, help="Wait for batches, or leave and run again later."),
    click.option("--adopt-batch", metavar="ID", help="Say which batch an interrupted submission made, or `none`."),
)


def confirmation(yes: bool, max_cost: float | None) -> Callable[[list["JudgePlan"]], bool]:
    """Show the plan, and ask if someone is there to answer."""

    def confirm(plans: list["JudgePlan"]) -> bool:
        from casekit.asking.sentences import plan_tables
        from casekit.cli.terminal import show

        show(tables=plan_tables(plans), stderr=True)
        if yes or not is_terminal(sys.stdin):
            return yes or max_cost is not None
        return click.confirm("Send these texts, masked, and spend this?", err=True)

    return confirm


def for_display(result: Shown, study: "Study") -> Shown:
    from casekit.corpus.titles import with_codes

    return with_codes(result, study.corpus.rubric)


def print_result(result: "Result", study: "Study") -> NoReturn:
    print_and_exit(result, *for_display(result, study).summary())


def print_and_exit(
    result: Any, lines: Iterable[str] = (), tables: Iterable["Table"] = (), status: int | None = None
) -> NoReturn:
    """Print a result as JSON or for people, and end the command: with `status`, or 0 if it is `ok`, else with 1."""
    from casekit.cli.terminal import show
    from casekit.result import to_json

    context = click.get_current_context()
    if context.meta.get("json"):
        click.echo(to_json(result))
        show(notes=result.notes, stderr=True)
    else:
        show(lines, tables, result.notes)
    context.exit(status or (0 if getattr(result, "ok", True) else 1))
