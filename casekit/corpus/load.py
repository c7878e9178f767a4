"""From the settings in corpus.yaml to a Corpus."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from casekit.corpus import codebook
from casekit.corpus.adapter import Source, find_adapter, guarded
from casekit.corpus.clean import clean
from casekit.corpus.config import Columns, Config
from casekit.corpus.corpus import Corpus, Origin
from casekit.corpus.kinds import judge_settings
from casekit.corpus.rubric import Rubric
from casekit.corpus.rules import load_rules
from casekit.corpus.yamlfile import locate, read_yaml, validate
from casekit.errors import InputError
from casekit.tables.exports import LEFT_OUT
from casekit.tables.layout import Layout
from casekit.tables.several import FILE, data_files, mark_repeats, read_several
from casekit.tables.table import as_text, detect_layout, match_columns, read_table


def load_corpus(settings: Any, folder: Path, file: Path | None, frame: pd.DataFrame | None = None) -> Corpus:
    """Read the rows that `settings` name, or take them from `frame`. Paths start at `folder`."""
    where = str(file or "settings")
    config = validate(Config, settings, where)
    inputs = [file] if file else []
    dropped: dict[str, int] = {}
    origin = "the DataFrame"
    if config.adapter:
        source = _run_adapter(config, folder)
        config = validate(Config, _overlay(source, settings), where)
        frame, dropped, origin = source.rows, dict(source.dropped), f"adapter {config.adapter}"
        inputs += [*source.inputs, folder / str(config.adapter)]
        inputs += [folder / value for value in config.options.values() if isinstance(value, str)]
    elif frame is None and not config.data:
        raise InputError(f"{where}: name the table under `data`, or an `adapter`.")

    rubric = load_rubric(config, folder, where, inputs)
    rules, rule_files = load_rules(config.rules, folder, where)
    if strangers := [rule.to for rule in rules if rule.to and rubric.find(rule.to) < 0]:
        raise InputError(f"{where}: rules name classes that are not in the rubric: {rubric.explain(strangers)}.")
    config = _with_defaults(config, rubric, folder, where)
    inputs += [path for judge in config.judges for path in judge.files()]
    columns = _wanted(config)
    path, layout = None, Layout(**config.format.model_dump(), wanted=columns)
    files = data_files(config.data, folder) if frame is None else []
    parts = [(file, detect_layout(file, layout)) for file in files] if len(files) > 1 else []
    if parts:
        table, origin = read_several(parts, columns, [LEFT_OUT, FILE]), f"{files[0]} and {len(files) - 1} more"
        inputs += files
    elif frame is None:
        [path] = files
        layout = detect_layout(path, layout)
        table, origin = read_table(path, columns, [LEFT_OUT, FILE], layout), str(path)
        inputs.append(path)
    elif frame.empty:
        raise InputError(f"{origin} has no rows.")
    else:
        match_columns([str(name) for name in frame.columns], columns, (), origin)
        extra = [str(name) for name in frame.columns] if config.adapter else []
        table = as_text(frame, origin, list(dict.fromkeys(columns + extra)))
    if FILE in table:
        table = mark_repeats(table, config.columns.id, config.columns.text)
    corpus = clean(
        table,
        config,
        rubric,
        rules,
        dropped,
        inputs + rule_files,
        origin,
        file.name if file else "",
        Origin(len(table), path, layout, frame, parts),
    )
    return corpus if frame is None or config.adapter else replace(corpus, index=frame.index[corpus.position])


def load_rubric(config: Config, folder: Path, where: str, inputs: list[Path]) -> Rubric:
    """The rubric with corpus.yaml's `domain` and `mapping` laid over it. Its files are added to `inputs`."""
    if config.rubric:
        inputs.append(locate(config.rubric, folder, "casekit_rubrics", f"{where}: rubric"))
        read = codebook.read_codebook if inputs[-1].suffix.lower() in codebook.SUFFIXES else read_yaml
        where, given = str(inputs[-1]), read(inputs[-1])
        if not isinstance(given, dict) or not {"classes", "domain"} & set(given):
            given = {"classes": given}  # the file is just the class list
    elif config.classes is not None:
        given = {"classes": config.classes}
    else:
        raise InputError(f"{where}: add a `rubric` or `classes`. `casekit init` writes them from the labels.")
    mapping = config.mapping
    if isinstance(mapping, str):
        inputs.append(folder / mapping)
        mapping = read_yaml(inputs[-1])
    overrides = {"domain": config.domain, "mapping": mapping}
    return validate(Rubric, given | {key: value for key, value in overrides.items() if value}, where)


def _run_adapter(config: Config, folder: Path) -> Source:
    name = str(config.adapter)
    adapter = find_adapter(name, folder)
    with guarded(name):
        source = adapter.load(dict(config.options), folder)
    if not isinstance(source, Source) or not isinstance(source.rows, pd.DataFrame):
        raise InputError(f"Adapter {name!r}: load() must return a casekit.Source that holds a DataFrame.")
    return source


def _overlay(source: Source, own: Mapping[str, Any]) -> dict[str, Any]:
    """The user's settings over the adapter's."""
    own = {key: value for key, value in own.items() if value not in ("", None)}
    base = dict(source.settings)
    if {"rubric", "classes"} & set(own):
        base = {key: value for key, value in base.items() if key not in ("rubric", "classes")}
    roles = {role: role for role in Columns.model_fields if role in source.rows}
    merged = base | own | {"columns": roles | base.get("columns", {}) | own.get("columns", {})}
    if isinstance(own.get("judges"), list):  # the adapter's recorded judges can be picked by name
        named = {judge["name"]: judge for judge in base.get("judges", []) if isinstance(judge, dict)}
        merged["judges"] = [named.get(j, j) if isinstance(j, str) else j for j in own["judges"]]
    return merged


def _with_defaults(config: Config, rubric: Rubric, folder: Path, where: str) -> Config:
    columns = config.columns
    if config.rules and not (columns.native or columns.label):
        raise InputError(f"{where}: `rules` need the category column, as `columns: {{native: NAME}}`.")
    roles: dict[str, str | None] = {"label": columns.label or "label"}
    if config.rules:
        roles = {"native": columns.native or columns.label, "label": None}
    judges = [judge.settled(rubric, folder) for judge in config.judges or [judge_settings("local")]]
    return config.model_copy(update={"columns": columns.model_copy(update=roles), "judges": judges})


def _wanted(config: Config) -> list[str]:
    roles = config.columns.model_dump(exclude={"text"}, exclude_none=True).values()
    recorded = [column for judge in config.judges for column in judge.columns]
    return list(dict.fromkeys([*config.columns.text, *roles, *recorded, *config.predictions]))
