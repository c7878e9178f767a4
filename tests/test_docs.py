"""The docs' commands run and print what the docs quote, and the docs name every option and key."""

import re
import runpy
import shlex
import shutil

import click
import pandas as pd
import pytest

from casekit.cli import main
from casekit.corpus.config import Config
from casekit.judges.hosted.judge import Hosted
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These counts rest on the local models, whose arithmetic differs a little between CPUs. Other numbers must be exact.
MODEL_COUNT = re.compile(r"\d+(?= of the \d+ labels first| more\. That is)")
TOLERANCE = 3


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def console_examples(page):
    """Each command in the page's `console` blocks, as its arguments and the lines quoted under it."""
    for block in blocks(page, "console"):
        for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, *quoted = example.splitlines()
            program, *arguments = shlex.split(command, comments=True)
            if program == "casekit":
                yield arguments, [line for line in quoted if line.strip()]


def same_line(quoted, printed):
    if MODEL_COUNT.sub("N", quoted).split() != MODEL_COUNT.sub("N", printed).split():
        return False
    counts = zip(MODEL_COUNT.findall(quoted), MODEL_COUNT.findall(printed), strict=True)
    return all(abs(int(a) - int(b)) <= TOLERANCE for a, b in counts)


def test_the_commands_and_the_python_run(cli):
    """Blocks marked `console` run in the examples' folder. Those marked `sh` need the network or a key."""
    shutil.copytree(ROOT / "examples", ".", ignore=shutil.ignore_patterns(".casekit"), dirs_exist_ok=True)
    examples = [example for page in PAGES for example in console_examples(page)]
    assert len(examples) > 12
    assert {arguments[0] for arguments, quoted in examples if quoted} >= {"init", "judge"}
    for arguments, quoted in examples:
        output = cli(*arguments)
        for line in quoted:
            assert any(same_line(line, printed) for printed in output.splitlines()), f"{line}\nis not in\n{output}"
    for page in ("python.md", "training.md"):
        exec("".join(blocks(ROOT / "docs" / page, "python")), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_other_commands_parse_and_links_resolve(page):
    for line in re.findall(r"^casekit (.*)", "".join(blocks(page, "sh")), re.M):
        name, *arguments = shlex.split(line, comments=True)
        main.commands[name].make_context(name, arguments)
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_key_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    assert [key for key in (*Config.model_fields, *Hosted.model_fields) if f"`{key}`" not in text] == []


def all_options():
    commands = [main, *main.commands.values()]
    parameters = [parameter for command in commands for parameter in command.get_params(click.Context(command))]
    return [parameter for parameter in parameters if isinstance(parameter, click.Option)]


def test_the_options_page_is_current():
    script = runpy.run_path(str(ROOT / "docs/write_options.py"))
    assert (ROOT / "docs/options.md").read_text("utf-8") == script["options_page"](), "Run `make docs`."


def test_every_option_has_help():
    assert [option.opts for option in all_options() if not option.help] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "examples/README.md"], ids=lambda page: str(page.relative_to(ROOT)))
def test_every_option_that_a_page_names_exists(page):
    spellings = {name for option in all_options() for name in option.opts + option.secondary_opts}
    named = set(re.findall(r"(?<![\w-])--[a-z][\w-]*", page.read_text()))
    assert named - spellings == set()


def test_the_example_corpus_is_as_its_readme_says():
    readme = (ROOT / "examples/README.md").read_text()
    rows = pd.read_csv(ROOT / "examples/requests.csv")
    assert f"holds {len(rows)} service requests to three invented cities" in readme
    assert rows["city"].nunique() == 3

    yard_waste = rows[rows["category"].isin(["Yard Waste Collection", "Brush Removal"])]
    assert set(zip(yard_waste["city"], yard_waste["label"], strict=True)) == {
        ("Alder Bay", "Waste_Sanitation"),
        ("Brookmere", "Waste_Sanitation"),
        ("Cinder Falls", "Trees_Vegetation"),
    }

    storm = rows[rows["category"] == "Storm Outage"]
    assert f"`Storm Outage`, {len(storm)} rows" in readme
    assert set(zip(storm["city"], storm["label"], strict=True)) == {("Brookmere", "Street_Lighting")}
