"""From the settings in corpus.yaml to a Corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from casekit.corpus import codebook
from casekit.corpus.adapter import Source, find_adapter, guarded
from casekit.corpus.build import SourceTable, build_corpus
from casekit.corpus.config import Columns, Config
from casekit.corpus.corpus import Corpus, Origin
from casekit.corpus.data_files import SharedColumns, entries_by_file, own_layout, share_columns
from casekit.corpus.kinds import judge_settings
from casekit.corpus.label_forms import vector_length
from casekit.corpus.mapping_file import names_a_table
from casekit.corpus.own_model import OwnModel, read_embeddings, read_pred_probs
from casekit.corpus.recoding import load_recoding, recodes
from casekit.corpus.rubric import MAX_CLASSES, Rubric
from casekit.corpus.selection import BLANK
from casekit.corpus.sets import recorded_labels
from casekit.corpus.tickets import join_messages
from casekit.corpus.yamlfile import locate, read_yaml, validate
from casekit.errors import InputError, quoted
from casekit.files import content_hash
from casekit.tables.columns import FILE, LEFT_OUT, OUR_COLUMNS, PREVIOUS, SOURCE, TASK, match_columns
from casekit.tables.exports import TIED
from casekit.tables.frames import declared_classes
from casekit.tables.layout import EMPTY_WORDS
from casekit.tables.names import fold, fold_codes, fold_ids, twin_spellings, unify
from casekit.tables.other_formats import refuse_other_format
from casekit.tables.table import as_text, detect_layout, read_several
from casekit.tables.writing import without_guards

LATER_FILE = "repeated in a later file"
DEFAULT_LABEL = "label"  # unless corpus.yaml names it, a table may lack it: its rows then all need a class
OTHER_CODER = "further codings of the same id"


def load_corpus(
    settings: Any, folder: Path, file: Path | None, frame: pd.DataFrame | None = None, fills: Mapping[int, str] = {}
) -> Corpus:
    """Read the rows that `settings` name, or take them from `frame`. Paths start at `folder`.

    The texts are not yet stripped or masked: cleaning/ does that. `fills` are as in `Origin`.
    """
    where = str(file or "settings")
    config = validate(Config, settings, where)
    inputs = [file] if file else []
    adapted = _run_adapter(config, folder) if config.adapter else None
    if adapted:
        config = validate(Config, _overlay(adapted, settings), where)
        inputs += [*adapted.inputs, folder / str(config.adapter)]
        inputs += [folder / value for value in config.options.values() if isinstance(value, str)]
    elif frame is None and not config.data:
        raise InputError(f"{where}: name the table under `data`, or an `adapter`.")
    config, views = share_columns(config, folder, where) if frame is None else (config, {})

    if frame is not None and not adapted and config.classes is None and not config.rubric:
        if names_a_table(config.mapping):
            raise InputError("A `mapping` table needs the classes that it leads to. Give `classes` or `rubric`.")
        config = config.model_copy(update={"classes": _classes_of(frame, config)})
    rubric = load_rubric(config, folder, where, inputs)
    recoding, rule_files = load_recoding(config, rubric, folder, where)
    may_lack = [] if config.columns.labels or recoding else [DEFAULT_LABEL]
    config = _with_defaults(config, rubric, folder, where)
    inputs += [path for judge in config.judges for path in judge.files()]

    if adapted and adapted.rows is not None and not config.data:
        source = _from_frame(adapted.rows, config, f"adapter {config.adapter}", adapted.dropped, may_lack)
    elif frame is not None:
        source = _from_frame(frame, config, "the DataFrame", {}, may_lack)
    else:
        source = _from_files(folder, views, config, rubric, may_lack)
        inputs = inputs + [path for path, _ in source.origin.files]
    absent = [name for name in may_lack if name not in source.table]
    table = source.table.assign(**dict.fromkeys(absent, ""))
    origin = source.origin._replace(absent=absent, fills=fills)
    source = replace(source, table=with_fills_marked(table, fills), origin=origin)
    corpus = build_corpus(
        _counted_once(source, config),
        config,
        rubric,
        recoding,
        inputs + rule_files,
        dataset_id=file.name if file else "",
    )
    if misled := [code for code in corpus.invalid_codes if rubric.last_name(code) != code]:
        raise InputError(f"{where}: {rubric.explain(misled)} is not in the codebook.")
    corpus = _with_own_model(corpus, folder, pd.RangeIndex(len(source.table)) if frame is None else frame.index)
    return corpus if frame is None or adapted else replace(corpus, index=frame.index[corpus.index])


def with_fills_marked(table: pd.DataFrame, fills: Mapping[int, str]) -> pd.DataFrame:
    if not fills:
        return table
    table = table.assign(**{name: "" for name in (PREVIOUS, SOURCE) if name not in table})
    table.loc[list(fills), PREVIOUS] = list(fills.values())
    table.loc[list(fills), SOURCE] = "model"
    return table


def _classes_of(frame: pd.DataFrame, config: Config) -> list[str]:
    """A DataFrame's labels, in the order in which scikit-learn would have them."""
    columns = config.columns
    table = as_text(frame, "the DataFrame", columns.labels or ["label"])
    if columns.ticks:
        return columns.ticks
    if vector_length(table.iloc[:, 0]):
        raise InputError("The labels are vectors of zeros and ones. Name their classes, in order: classes=[...]")
    cells = pd.concat([column.str.strip() for _, column in table.items()]).value_counts()
    labels = [label for cell in cells.index for label in recorded_labels(cell, config.separator, lambda _: False)]
    mapping = config.mapping if isinstance(config.mapping, Mapping) else {}
    no_class = set(map(fold, map(str, [*config.exclude, *config.missing, *mapping])))
    if declared := declared_classes(frame, table.columns[0]):  # in the order of a model's outputs
        return [name for name in dict.fromkeys([*declared, *map(str, mapping.values())]) if fold(name) not in no_class]
    spelt = {
        fold(label): label
        for label in reversed([*fold_codes(pd.Series(labels, dtype="str")), *map(str, mapping.values())])
    }
    names = [name for key, name in spelt.items() if key not in no_class]
    if config.pred_probs is None:  # whose model has a column for each spelling
        other_spellings = twin_spellings(names[::-1]).same
        names = [name for name in names if name not in other_spellings]
    are_numbers = all(name.removeprefix("-").isdecimal() for name in names)
    typed_as_text = any(
        isinstance(cell, str) for cell in frame[frame.columns.intersection(table.columns)].to_numpy().flat
    )
    return sorted(names, key=int) if are_numbers and not typed_as_text else sorted(names)


def _with_own_model(corpus: Corpus, folder: Path, index: pd.Index) -> Corpus:
    embeddings, pred_probs = given = corpus.config.embeddings, corpus.config.pred_probs
    model = OwnModel(
        None if embeddings is None else read_embeddings(embeddings, folder, index)[corpus.position],
        None if pred_probs is None else read_pred_probs(pred_probs, folder, index, corpus.rubric)[corpus.position],
    )
    files = [folder / path for path in given if isinstance(path, str | Path)]
    return replace(corpus, own_model=model, inputs=corpus.inputs + files)


def _from_files(
    folder: Path, views: Mapping[Path, SharedColumns], config: Config, rubric: Rubric, may_lack: Sequence[str]
) -> SourceTable:
    columns = _wanted(config)
    entries = entries_by_file(config, folder)
    files = list(entries)
    listed_words = [word for word in EMPTY_WORDS if rubric.find(word) >= 0 or word in config.exclude]
    hashes = {path: content_hash(path) for path in files}
    parts = []
    for path, entry in entries.items():
        view = views.get(path)
        stated = own_layout(config, entry, view.sources(columns) if view else columns)
        if stated.empty is None and listed_words:
            stated = replace(stated, empty=())
        parts.append((path, replace(detect_layout(path, stated), view=view)))
    table, sizes = read_several(parts, [name for name in columns if name not in may_lack], [*OUR_COLUMNS, *may_lack])
    name = f"{files[0]} and {len(files) - 1} more" if len(files) > 1 else str(files[0])
    return SourceTable(table, name, Origin(parts, None, sizes, hashes=hashes), {})


def _from_frame(
    frame: pd.DataFrame, config: Config, name: str, dropped: Mapping[str, int], may_lack: Sequence[str]
) -> SourceTable:
    if frame.empty:
        raise InputError(f"{name} has no rows.")
    columns = _wanted(config)
    header = [str(column) for column in frame.columns]
    columns = list(match_columns(header, [column for column in columns if column not in may_lack], may_lack, name))
    others = header if config.adapter else [name for name in header if name in OUR_COLUMNS]
    table = as_text(frame, name, list(dict.fromkeys(columns + others)))
    return SourceTable(table, name, Origin([], frame, [len(table)]), dict(dropped))


def source_columns(corpus: Corpus, names: Sequence[str]) -> dict[str, tuple[np.ndarray, list[str]]]:
    """`Corpus.facet` for any columns of the data."""
    origin = corpus.origin
    names = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    if not names:
        return {}
    if origin.frame is not None:
        match_columns([str(column) for column in origin.frame.columns], names, (), "the data")
        table = as_text(origin.frame, "the data", names)
    elif changed := origin.changed_files():
        raise InputError(f"{changed[0]} has changed since it was read. Load it again.")
    else:
        table, _ = read_several(origin.files, names)

    facets = {}
    for name in names:
        cells = without_guards(table[name].iloc[corpus.position[: len(corpus)]])
        if (count := cells.nunique()) > MAX_CLASSES:
            raise InputError(f"Column {quoted(name)} has {count:,} values, and --by takes up to {MAX_CLASSES:,}.")
        codes, values = pd.factorize(unify(fold_codes(cells), BLANK), sort=True)
        facets[name] = corpus.labels.spread(codes), list(values)
    return facets


def _counted_once(source: SourceTable, config: Config) -> SourceTable:
    columns = config.columns
    table = source.table
    if columns.ticket:
        table, copies = join_messages(table, columns)
        return replace(source, table=table, repeats_ids=True, origin=source.origin._replace(copies=copies))
    if id_column := columns.id or (TASK in table and TASK):
        same_row = [*columns.text, *filter(None, [columns.coder])]
        table, copies = mark_repeats(table, id_column, same_row, columns.labels or [str(columns.native)])
        return replace(
            source, table=table, repeats_ids=table is not source.table, origin=source.origin._replace(copies=copies)
        )
    return source


def load_rubric(config: Config, folder: Path, where: str, inputs: list[Path]) -> Rubric:
    """The rubric with corpus.yaml's `domain` and `mapping` laid over it. Its files are added to `inputs`."""
    if config.rubric:
        inputs.append(locate(config.rubric.file, folder, "casekit_rubrics", f"{where}: rubric"))
        where = str(inputs[-1])
        given = _read_rubric(inputs[-1], config.rubric.columns)
    elif config.classes is not None:
        given = {"classes": config.classes}
    else:
        raise InputError(f"{where}: add a `rubric` or `classes`. `casekit init` writes them from the labels.")
    mapping = None if names_a_table(config.mapping) else config.mapping
    if isinstance(mapping, str):
        inputs.append(folder / mapping)
        mapping = read_yaml(inputs[-1])
    overrides = {"domain": config.domain, "mapping": mapping}
    given |= {key: value for key, value in overrides.items() if value}
    rubric = validate(Rubric, given, where)
    return validate(Rubric, given | {"mapping": rubric.mapping | config.renamed}, where) if config.renamed else rubric


def _read_rubric(path: Path, columns: Mapping[str, str]) -> dict[str, Any]:
    refuse_other_format(path)
    if path.suffix.lower() in codebook.SUFFIXES:
        return {"codebook": True, "classes": codebook.read_codebook(path, columns).entries}
    if columns:
        raise InputError(f"{path} has no columns to name. A codebook is one of {', '.join(codebook.SUFFIXES)}.")
    given = read_yaml(path)
    is_a_class_list = not isinstance(given, dict) or not {"classes", "domain"} & set(given)
    return {"classes": given} if is_a_class_list else given


def _run_adapter(config: Config, folder: Path) -> Source:
    name = str(config.adapter)
    adapter = find_adapter(name, folder)
    with guarded(name):
        source = adapter.load(dict(config.options), folder)
    if not isinstance(source, Source) or not (isinstance(source.rows, pd.DataFrame) or source.settings.get("data")):
        raise InputError(f"Adapter {name!r}: load() must return a casekit.Source that holds a DataFrame, or `data`.")
    return source


def _overlay(source: Source, theirs: Mapping[str, Any]) -> dict[str, Any]:
    """The user's settings over the adapter's."""
    theirs = {key: value for key, value in theirs.items() if value is not None and str(value)}
    base = dict(source.settings)
    if {"rubric", "classes"} & set(theirs):
        base = {key: value for key, value in base.items() if key not in ("rubric", "classes")}
    roles = {
        role: role
        for role in Columns.model_fields
        if source.rows is not None
        and role in source.rows
        and role not in ("weight", "coder", "ticket", "codings", "show")
    }
    if {"ticks", "codings"} & set(theirs.get("columns", {})):
        roles.pop("label", None)
    merged = base | theirs | {"columns": roles | base.get("columns", {}) | theirs.get("columns", {})}
    if isinstance(theirs.get("judges"), list):  # the adapter's recorded judges can be picked by name
        named = {judge["name"]: judge for judge in base.get("judges", []) if isinstance(judge, dict)}
        merged["judges"] = [named.get(j, j) if isinstance(j, str) else j for j in theirs["judges"]]
    return merged


def _with_defaults(config: Config, rubric: Rubric, folder: Path, where: str) -> Config:
    columns = config.columns
    if recodes(config) and not (columns.native or isinstance(columns.label, str)) and (config.rules or columns.labels):
        needs = "`rules` need" if config.rules else "a `mapping` table needs"
        raise InputError(f"{where}: {needs} the category column, as `columns: {{native: NAME}}`.")
    if columns.follows and (recodes(config) or columns.ticks):
        raise InputError(
            f"{where}: `columns.follows` needs a label column to follow, not `rules`, `ticks` or a `mapping` table."
        )
    roles: dict[str, Any] = {} if columns.ticks or columns.codings else {"label": columns.label or DEFAULT_LABEL}
    if recodes(config):
        roles = {"native": columns.native or columns.label or DEFAULT_LABEL, "label": None, "ticks": [], "codings": []}
    roles["id"] = columns.id or columns.ticket
    named = config.judges if "judges" in config.model_fields_set else [judge_settings("local")]
    judges = [judge.settled(rubric, folder) for judge in named]
    return config.model_copy(update={"columns": columns.model_copy(update=roles), "judges": judges})


def _wanted(config: Config) -> list[str]:
    named = config.columns.model_dump(
        exclude={"text", "label", "ticks", "codings", "follows", "show"}, exclude_none=True
    ).values()
    roles = [*named, *config.columns.follows, *config.columns.show]
    recorded = [column for judge in config.judges for column in judge.columns]
    return list(dict.fromkeys([*config.columns.text, *config.columns.labels, *roles, *recorded, *config.predictions]))


def mark_repeats(
    table: pd.DataFrame, id_column: str, same_row: Sequence[str], label_columns: Sequence[str]
) -> tuple[pd.DataFrame, dict[int, list[int]]]:
    """Rows repeat each other if they agree in their id and in `same_row`. The last file counts,
    and within it the label that most rows have.

    Returns the table, with the others LEFT_OUT; and for each row that counts, those that have its label too.
    """
    ids = fold_ids(table[id_column])
    if ids.is_unique:
        return table, {}
    rows = table[ids.duplicated(keep=False) & (ids != "")]
    item = rows.groupby([ids, *(rows[name].str.strip() for name in same_row)]).ngroup()
    label = rows[list(label_columns)].map(fold).agg("\n".join, axis=1).astype("str") if len(rows) else ids[:0]
    file = rows.get(FILE, label.str[:0])
    in_last_file = file == file.groupby(item).transform("last")

    votes = (in_last_file & (label.str.strip() != "")).groupby([item, label]).transform("sum") * in_last_file
    leads = in_last_file & (votes == votes.groupby(item).transform("max"))
    counts = leads & ~item.where(leads).duplicated()
    tied = label.where(leads).groupby(item).transform("nunique") > 1

    reasons = table.get(LEFT_OUT, ids.str[:0]).copy()
    reasons[rows.index] = np.select(
        [~in_last_file, ~counts, tied], [LATER_FILE, OTHER_CODER, TIED], reasons[rows.index]
    )
    counted = rows.index.to_series().where(counts).groupby([item, label]).transform("max")[~counts].dropna()
    copies = {int(row): others.tolist() for row, others in counted.groupby(counted).groups.items()}
    return table.assign(**{LEFT_OUT: reasons}), copies
