"""The docs' commands run and print what the docs quote, and the docs name every option and key."""

import re
import runpy
import shlex
import shutil
from types import SimpleNamespace

import click
import pandas as pd
import pytest

import casekit
from casekit.cli import main
from casekit.corpus.config import Config
from casekit.judges.hosted.judge import Hosted
from casekit.result import Result
from tests.conftest import ROOT
from tests.support import planted
from tests.support.docs import GUIDES, JARGON, blocks, console_examples, is_printed

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_commands_and_the_python_run(cli):
    """Blocks marked `console` run in the examples' folder. Those marked `sh` need the network or a key."""
    shutil.copytree(ROOT / "examples", ".", ignore=shutil.ignore_patterns(".casekit"), dirs_exist_ok=True)
    examples = [example for page in PAGES if page.name not in GUIDES for example in console_examples(page)]
    assert len(examples) > 12
    assert {arguments[0] for arguments, quoted in examples if quoted} >= {"init", "judge"}
    for arguments, quoted in examples:
        output = cli(*arguments)
        for line in quoted:
            assert is_printed(line, output), f"{line}\nis not in\n{output}"
    exec("".join(blocks(ROOT / "docs/python.md", "python")), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_other_commands_parse_and_links_resolve(page):
    for line in re.findall(r"^casekit (.*)", "".join(blocks(page, "sh")), re.M):
        name, *arguments = shlex.split(line, comments=True)
        main.commands[name].make_context(name, arguments)
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        assert not heading or heading in anchors(target), f"{file}#{heading}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_what_a_newcomer_reads_first_needs_no_glossary(cli, write):
    frame = planted.with_catch_all(hidden="Noise")
    write(
        frame.assign(unsure=frame["truth"].where(frame.index % 3 > 0, "Waste")),
        classes=planted.CLASSES,
        exclude="Other",
        judges=[{"name": "a", "column": "unsure"}],
    )
    printed = [cli(command) for command in ("judge", "audit", "taxonomy")]
    for text in [*printed, (ROOT / "README.md").read_text(), (ROOT / "docs/walkthrough.md").read_text()]:
        assert not JARGON.findall(text)


def test_every_key_of_a_hosted_judge_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    assert [key for key in Hosted.model_fields if f"`{key}`" not in text] == []


@pytest.fixture(scope="module")
def reference():
    return SimpleNamespace(**runpy.run_path(str(ROOT / "docs/write_reference.py")))


def test_the_reference_page_is_current(reference):
    assert (ROOT / "docs/reference.md").read_text("utf-8") == reference.reference_page(), "Run `make docs`."


def test_every_public_key_has_a_description(reference):
    kinds = reference.with_nested(Config, *reference.RESULTS)
    assert [(kind, key.name) for kind in kinds for key in reference.keys(kind) if not key.description] == []
    assert set(Result.__subclasses__()) <= set(kinds)
    assert len({kind.__name__ for kind in kinds}) == len(kinds), "Two types would share a heading."


def test_the_reference_has_the_keys_and_columns_that_are_written(reference):
    frame = planted.with_catch_all(hidden="Noise")
    study = casekit.from_frame(
        frame, classes=planted.CLASSES, exclude="Other", judges=[{"name": "a", "column": "truth"}]
    )
    audit = study.audit()
    assert list(casekit.to_dict(audit)) == [key.name for key in reference.keys(type(audit))]

    study.taxonomy(rows="catch-alls.csv")
    written = {
        "audit --rows": study.rows(),
        "export-targets": study.export_targets().frame,
        "taxonomy --rows": pd.read_csv("catch-alls.csv"),
    }
    for command, source in reference.TABLES.items():
        assert set(written[command]) <= set(reference.columns(source)), command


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
    ours = re.sub(r"(?m)^caddy .*", "", page.read_text())
    named = set(re.findall(r"(?<![\w-])--[a-z][\w-]*", ours))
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
