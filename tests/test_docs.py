"""The docs' commands run, and the docs name every option and key."""

import re
import shlex
import shutil

import pytest

from casekit.cli import main
from casekit.corpus.config import Config
from casekit.judges.hosted.judge import Hosted
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def test_the_commands_and_the_python_run(cli):
    """Blocks marked `console` run in the examples' folder. Those marked `sh` need the network or a key."""
    shutil.copytree(ROOT / "examples", ".", ignore=shutil.ignore_patterns(".casekit"), dirs_exist_ok=True)
    commands = [line for page in PAGES for block in blocks(page, "console") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True)[2:] for line in commands if line.startswith("$ casekit ")]
    assert len(commands) > 12
    for command in commands:
        cli(*command)
    for code in blocks(ROOT / "docs/python.md", "python"):
        exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_other_commands_parse_and_links_resolve(page):
    for line in re.findall(r"^casekit (.*)", "".join(blocks(page, "sh")), re.M):
        name, *arguments = shlex.split(line, comments=True)
        main.commands[name].make_context(name, arguments)
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_option_and_key_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    options = [max(option.opts, key=len) for command in main.commands.values() for option in command.params]
    wanted = [name for name in options if name.startswith("--")] + [
        f"`{key}`" for key in (*Config.model_fields, *Hosted.model_fields)
    ]
    assert [name for name in wanted if name not in text] == []
