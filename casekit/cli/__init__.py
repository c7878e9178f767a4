"""The `casekit` command: a thin module for each subcommand, over the Python API."""

import atexit
import gc
import io
import json
import logging
import os
import sys
from collections import Counter
from importlib import import_module
from typing import Any

import click

from casekit.cli.receipts import Failure
from casekit.errors import CasekitError, IncompleteError

# In the order that --help lists them.
_COMMANDS = """
    init judge review taxonomy report fix suggest map audit floors calibrate export_targets
    graph score transfer fetch adapters
"""


class _Notices(logging.Handler):
    """Prints the log to standard error, without control characters."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        from casekit.display import plain

        tqdm.write(plain(record.getMessage()), file=sys.stderr)  # which keeps it apart from any progress bar


def _refuse_repeats(ctx: click.Context, args: list[str]) -> None:
    """Of an option that is given twice, click would keep the last value without a word."""
    _, _, given = ctx.command.make_parser(ctx).parse_args(list(args))
    for option, times in Counter(given).items():
        is_a_switch = isinstance(option, click.Option) and option.is_flag and not option.secondary_opts
        if times > 1 and not (option.multiple or is_a_switch):
            raise click.UsageError(f"{option.opts[-1]} takes one value, and was given {times}. Keep one.", ctx)


class _Commands(click.Group):
    """Turns casekit's errors into a message and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(click.Context(command, ctx, name, resilient_parsing=True), rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (CasekitError, OSError) as error:
            message = str(error)
            status = 1 if isinstance(error, IncompleteError) else 2
        except KeyboardInterrupt:
            message = "Interrupted. What had arrived is stored; run the command again to go on."
            status = 1
        logging.getLogger("casekit").error("Error: %s" if status == 2 else "%s", message)
        if ctx.meta.get("json"):
            click.echo(json.dumps(vars(Failure(message))))
        ctx.exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="casekit")
def main() -> None:
    """Audit administrative labels: does each text support the label that it was filed under?

    \b
    Start with:  casekit init DATA, then casekit judge, then casekit review
    Exit status: 0 done; 1 incomplete, or a judge failed its checks; 2 bad input; 3 over --fail-above.
    """
    # Arrow's own allocator keeps what it frees from numpy: a tenth more memory on a million rows.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Imports make many objects and no garbage. Looking through them as they come, and again on exit, is a fifth of
    # a quick command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):  # redirected on Windows, they take only the local code page
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    log = logging.getLogger("casekit")
    log.handlers = [_Notices()]
    log.propagate = False
    log.setLevel(logging.INFO)


for _name in _COMMANDS.split():
    main.add_command(import_module(f"casekit.cli.{_name}").command)
