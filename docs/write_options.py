"""Write docs/options.md from the commands themselves, and docs/reference.md. `make docs` runs this."""

from pathlib import Path

import click

from casekit.cli import main

_OPENING = """\
# Options

Every option of every command. [Commands](commands.md) explains what they print and write. `CORPUS` is a corpus file or
its folder, `./corpus.yaml` by default. Every command takes `-h` or `--help`, and `casekit --version` gives its version.

This page is generated: change the options in `casekit/cli/`, and run `make docs`.
"""


def options_page() -> str:
    return "\n".join([_OPENING, *(_section(name, command) for name, command in main.commands.items())])


def _section(name: str, command: click.Command) -> str:
    context = click.Context(command, info_name=name)
    usage = " ".join(["casekit", name, *command.collect_usage_pieces(context)])
    lines = [f"## {name}", "", f"`{usage}`", "", command.help or "", ""]
    lines += ["| Option | Default | Effect |", "|---|---|---|"]
    for option in command.params:
        if isinstance(option, click.Option):
            cells = [_spellings(option), _default(option), option.help or ""]
            lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def _spellings(option: click.Option) -> str:
    names = sorted(option.opts, key=len) + option.secondary_opts
    if isinstance(option.type, click.Choice):
        names[-1] += " " + "|".join(option.type.choices)
    elif not option.is_flag:
        names[-1] += " " + (option.metavar or option.type.name.removesuffix(" range").upper())
    return ", ".join(f"`{name}`" for name in names)


def _default(option: click.Option) -> str:
    if option.required:
        return "required"
    if option.secondary_opts:
        return f"`{(option.opts if option.default else option.secondary_opts)[0]}`"
    if option.is_flag:
        return "off"
    values = option.default if isinstance(option.default, tuple) else [option.default]
    # Versions of click differ in how they mark an option that has no default.
    return ", ".join(f"`{value}`" for value in values if isinstance(value, str | int | float)) or "–"


if __name__ == "__main__":
    from write_reference import reference_page

    Path(__file__).with_name("reference.md").write_text(reference_page(), encoding="utf-8", newline="\n")
    Path(__file__).with_name("options.md").write_text(options_page(), encoding="utf-8", newline="\n")
