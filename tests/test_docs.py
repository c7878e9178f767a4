"""The docs' commands run and print what the docs quote, and the docs name every option and key."""

import re
import runpy
import shlex
import shutil
from dataclasses import is_dataclass
from types import NoneType, SimpleNamespace, UnionType
from typing import get_args, get_origin

import click
import pandas as pd
import pytest

import casekit
from casekit.cli import main
from casekit.result import Result
from casekit.review.team import Team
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


@pytest.fixture(scope="module")
def reference():
    return SimpleNamespace(**runpy.run_path(str(ROOT / "docs/write_reference.py")))


def test_the_reference_page_is_current(reference):
    assert (ROOT / "docs/reference.md").read_text("utf-8") == reference.reference_page(), "Run `make docs`."


def test_every_public_key_has_a_description(reference):
    kinds = reference.with_nested(*reference.SETTINGS, *reference.RESULTS)
    assert [(kind, key.name) for kind in kinds for key in reference.keys(kind) if not key.description] == []
    assert set(Result.__subclasses__()) <= set(kinds)
    assert len({kind.__name__ for kind in kinds}) == len(kinds), "Two types would share a heading."


def check_keys(value, annotation, reference):
    """Every object in this JSON has just the keys that the reference gives for its place."""
    if value is None:
        return
    if isinstance(annotation, UnionType):
        [annotation] = [part for part in get_args(annotation) if part is not NoneType]
    if is_dataclass(annotation):
        keys = reference.keys(annotation)
        assert list(value) == [key.name for key in keys], annotation
        for key in keys:
            check_keys(value[key.name], key.annotation, reference)
    elif get_origin(annotation) in (list, dict):
        for item in value.values() if isinstance(value, dict) else value:
            check_keys(item, get_args(annotation)[-1], reference)
    else:
        assert not isinstance(value, dict), f"The reference has no keys for {value}."


def test_the_reference_has_the_keys_and_columns_that_are_written(reference, cli, write):
    frame = planted.corpus(150, yard=0.2, trees_in="C", flips=0.1)
    frame = frame.assign(date=[f"2026-0{1 + i % 3}-20" for i in frame.index], guess=frame["label"].iloc[::-1].array)
    frame.loc[::15, "label"] = "Other"
    codebook = pd.DataFrame({"code": ["11", "12", "21", "22", "31"], "title": planted.CLASSES})
    codebook.to_csv("codebook.csv", index=False)
    columns = {"id": "id", "group": "city", "native": "native", "time": "date"}
    write(frame, rubric="codebook.csv", columns=columns, exclude="Other", judges=planted.JUDGE, predictions="guess")
    frame[["id"]].assign(gold=frame["truth"])[frame["label"] != "Other"].head(90).to_csv("gold.csv", index=False)
    frame[["text", "label"]].head(5).to_csv("new.csv", index=False)
    Team(casekit.load()._workspace).assemble(["Ann"], None, 8000, None)
    arguments = {
        "init": "rows.csv -o other.yaml",
        "review --out": "sheet.csv --rows 5",
        "review --in": "gold.csv --random",
        "review --new-link": "Ann",
        "review --withdraw": "Ann",
        "audit": "--rows verdicts.csv --by date",
        "fix": "-o fixed.csv --changes changes.csv",
        "suggest": "--new new.csv -o suggested.csv",
        "taxonomy": "--rows catch-alls.csv",
        "map --to": "mc311 -o mapped",
        "transfer": "--targets raw",
        "export-targets": "-o targets.csv",
    }
    files = {
        "audit --rows": "verdicts.csv",
        "fix --output": "fixed.csv",
        "fix --changes": "changes.csv",
        "suggest --output": "suggested.csv",
        "export-targets": "targets.csv",
        "taxonomy --rows": "catch-alls.csv",
        "mapping.csv": "mapped/mapping.csv",
    }

    kinds = {command: kind for kind, commands in reference.RESULTS.items() for command in commands}
    assert set(main.commands) <= set(kinds)
    printed = {}
    for command, kind in kinds.items():
        if command not in ("fetch", "Study.export_targets"):  # the first needs the network
            printed[command] = cli(*command.split(), *arguments.get(command, "").split(), "--json")
            check_keys(printed[command], kind, reference)
    check_keys(cli("audit", "absent.yaml", "--json", status=2), reference.Failure, reference)

    for title, (source, _) in reference.TABLES.items():
        described = {name for names in reference.columns(source) for name in names.split(", ")}
        written = pd.read_csv(files[title], encoding="utf-8-sig").columns
        assert set(written) - set(frame if title == "fix --output" else ()) <= described, title
        if title == "mapping.csv":
            assert set(printed["map --to"]["categories"][0]) == described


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
