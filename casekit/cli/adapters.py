import click

from casekit.cli.common import json_option, print_and_exit


@click.command("adapters")
@json_option
def command() -> None:
    """List the installed adapters."""
    from casekit.corpus.adapter import AdapterList, installed_adapters
    from casekit.display import Table

    adapters = installed_adapters()
    rows = [
        [item.name, "yes" if item.fetches else "no", "broken" if item.problem else item.summary] for item in adapters
    ]
    result = AdapterList(adapters, [item.problem for item in adapters if item.problem])
    print_and_exit(result, tables=[Table("Adapters", ["name", "fetch", "what it reads"], rows, names=3, whole=True)])
