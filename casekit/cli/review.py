import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

import click

import casekit
from casekit.cli.common import PATH, corpus_options, print_and_exit
from casekit.cli.receipts import SheetFile, TeamLink
from casekit.errors import counted
from casekit.shell import argument, hint

if TYPE_CHECKING:
    from casekit.review.team import Roster, Team


@click.command("review")
@corpus_options
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="The page's port. By default a free one, which a team keeps.",
)
@click.option("--no-open", is_flag=True, help="Print the page's address without opening a browser.")
@click.option("--team", metavar="NAMES", help="Print a private link for each of these colleagues, as in Ann,Bob,Cara.")
@click.option(
    "--url", metavar="URL", help="The https address of a proxy on this machine, through which the team comes."
)
@click.option("--new-link", metavar="NAME", help="Print a link for a new colleague, or in place of a lost one.")
@click.option("--withdraw", metavar="NAME", help="End a colleague's link, also while the page is served.")
@click.option("-o", "--out", type=PATH, help="Instead of the page, write a sheet of random texts: .xlsx or .csv.")
@click.option("--rows", type=int, help="How many texts the sheet has: by default 100, or all that need a second look.")
@click.option("--worst", type=click.IntRange(1), metavar="N", help="Make it a sheet of the N worst rows, to fix.")
@click.option("--catch-alls", is_flag=True, help="Make it a sheet of the catch-all rows.")
@click.option(
    "--queue",
    default="measure",
    metavar="NAME",
    help="Make it a sheet of this task: measure, fix, patterns, catch-alls, new-classes or second-look.",
)
@click.option("--each-group", is_flag=True, help="Draw equally from each group, for a rate of its own.")
@click.option("--seed", type=click.IntRange(0), help="Seed for the draw.")
@click.option(
    "--in",
    "returned",
    type=PATH,
    multiple=True,
    help="Store the answers in a returned sheet, or a table of id and gold. Repeatable.",
)
@click.option("--gold", metavar="COLUMN", help="The column of gold answers, if it has another name.")
@click.option("--random", is_flag=True, help="The rows with gold are a simple random sample, and so give a rate.")
@click.option("--reviewer", metavar="NAME", help="Who is answering, if the sheet does not say.")
def command(
    corpus: Path,
    judges: tuple[str, ...],
    port: int,
    no_open: bool,
    team: str | None,
    url: str | None,
    new_link: str | None,
    withdraw: str | None,
    out: Path | None,
    rows: int | None,
    gold: str | None,
    random: bool,
    worst: int | None,
    catch_alls: bool,
    queue: str,
    each_group: bool,
    seed: int | None,
    returned: tuple[Path, ...],
    reviewer: str | None,
) -> None:
    """Measure the rate and fix labels, in the browser or with sheets."""
    if out and returned:
        raise click.UsageError("Give --out or --in, not both.")
    tasks = [out, returned or None, url if team is None else team, new_link, withdraw]
    if sum(task is not None for task in tasks) > 1:
        raise click.UsageError("Give only one of --team, --new-link, --withdraw, --out and --in.")
    if (worst or catch_alls or queue != "measure") and not out:
        raise click.UsageError("That option is for a sheet: add --out FILE. The page has its own queues.")
    if (gold or random) and not returned:
        raise click.UsageError("That option is for a table of gold: add --in FILE.")

    study = casekit.load(corpus)
    receipt = []
    if new_link is not None:
        link = _team(study).new_link(new_link)
        line = "Any earlier link of theirs has ended. Name them in --team at the next start, too."
        print_and_exit(TeamLink(new_link, link), [f"{new_link}: {link}", line])
    if withdraw is not None:
        _team(study).withdraw(withdraw)
        command = hint("review", f"--new-link {argument(withdraw)}")
        line = f"The link of {withdraw} has ended, and their answers stay. For another: {command}"
        print_and_exit(TeamLink(withdraw, None), [line])
    if out:
        count = study.review_out(
            out,
            rows=rows,
            worst=worst,
            catch_alls=catch_alls,
            queue=queue,
            each_group=each_group,
            seed=seed,
            judges=judges,
        )
        command = hint("review", f"--in {argument(out)} --reviewer NAME")
        line = f"Wrote {counted(count, 'text')} to {out}. When it comes back, whole or in part: {command}"
        print_and_exit(SheetFile(str(out), count), [line])
    if returned:
        count = study.review_in(returned, reviewer=reviewer, gold=gold, random=random)
        receipt = [f"Stored {counted(count, 'answer')}."]
    elif not click.get_current_context().meta.get("json"):  # a script that asks for JSON wants the figures

        def announce(address: str) -> None:
            click.echo(f"Review at {address}\nEvery answer is saved as it is given. Ctrl-C stops.")
            if team:
                click.echo(_about_links(_team(study).roster()))
            if not no_open:
                webbrowser.open(address)

        study.review(
            port=port,
            reviewer=reviewer,
            each_group=each_group,
            seed=seed,
            judges=judges,
            ready=announce,
            team=() if team is None else team.split(","),
            url=url,
            invite=lambda name, link: click.echo(f"{name}: {link or 'the same link as before'}"),
        )
    result = study.headline(judges=judges)
    lines, tables = result.summary()
    print_and_exit(result, receipt + lines, tables)


def _team(study: "casekit.Study") -> "Team":
    from casekit.review.team import Team

    return Team(study._workspace)


def _about_links(roster: "Roster") -> str:
    way_in = (
        f"Colleagues come through a proxy from {roster.url} to 127.0.0.1:{roster.port}."
        if roster.url
        else "The links work on this machine alone. For other machines, name a proxy with --url."
    )
    return (
        f"That link is the owner's, whose answers are saved as “{roster.owner}” (--reviewer gives another name).\n"
        f"Send each colleague their own. It is shown only once: {hint('review', '--new-link NAME')} replaces it.\n"
        f"{way_in}"
    )
