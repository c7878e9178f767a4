"""`casekit map --to`: a folder with a drafted mapping.csv, and a corpus.yaml that uses it."""

import os
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from casekit.corpus.cleaning.stripping import cleaned, find_strip
from casekit.corpus.config import Config
from casekit.corpus.corpus import Corpus
from casekit.corpus.load import load_corpus, load_rubric
from casekit.corpus.mapping_file import names_a_table, read_lines
from casekit.corpus.recoding import recodes
from casekit.corpus.relocation import relocated
from casekit.corpus.rubric import Rubric
from casekit.corpus.yamlfile import read_yaml, validate
from casekit.errors import InputError, listed
from casekit.files import check_output
from casekit.judges.local.runner import ModelRunner
from casekit.mapping.lines import drafted_lines
from casekit.mapping.result import Drafted
from casekit.mapping.settings import CLASS_LIST, class_list, without_old_classes
from casekit.mapping.table import write_mapping
from casekit.store.cache import cache_database
from casekit.store.store import Store
from casekit.tables.table import data_files
from casekit.tables.writing import write_yaml

_SETTINGS = "corpus.yaml"
_TABLE = "mapping.csv"


def draft_mapping(
    settings: Mapping[str, Any], folder: Path, file: Path | None, to: Path | str | None, output: Path | str | None
) -> Drafted:
    """`settings`, `folder` and `file` are those of the corpus whose categories are to be mapped."""
    where = str(file or "settings")
    config = validate(Config, settings, where)
    out = _checked_folder(output, config)
    its_list = _list_of(settings, folder) if names_a_table(config.mapping) else None
    target = _target(to and class_list(to, folder), its_list, folder, out)
    goes_on = its_list is not None and _rubric(its_list, folder).names == _rubric(target, folder).names
    kept, recorded = (dict(settings), []) if goes_on else without_old_classes(settings, config)
    if _rubric(target, folder).domain and not goes_on:
        kept.pop("domain", None)
    kept = kept if goes_on and to is None else {key: kept[key] for key in kept if key not in CLASS_LIST} | target

    with TemporaryDirectory() as scratch:
        earlier = out / _TABLE
        if not earlier.exists() and goes_on:
            earlier = folder / config.mapping
        elif not earlier.exists():
            earlier = Path(scratch, _TABLE)
            earlier.write_text("category,class\n")
        corpus = load_corpus(kept | {"mapping": os.path.abspath(earlier)}, folder, file)
        if corpus.categories.empty:
            raise InputError(f"{where}: no row has a category to map. Name its column under `columns.label`.")
        sources = [path for path in corpus.inputs if path != Path(os.path.abspath(earlier))]
        check_output(out / _TABLE, sources)
        lines = read_lines(earlier, _rubric(target, folder))
        added = []
        if not corpus.categories["matched"].all():
            has_a_list = (config.rubric or config.classes is not None) and not recodes(config)
            old = load_rubric(config, folder, where, []) if has_a_list else None
            with closing(_runner(corpus, folder, out)) as runner:
                texts = cleaned(corpus, find_strip(corpus))
                added = drafted_lines(texts, old, [*config.exclude, *config.missing], runner)
        if added or not (out / _TABLE).exists():
            write_mapping(out / _TABLE, added, earlier, lines, sources)

    notes = [f"These judges' columns hold the old classes, so they were left out: {listed(recorded)}."] * bool(recorded)
    if not (out / _SETTINGS).exists():
        write_yaml({out / _SETTINGS: relocated(kept, corpus.inputs, folder, out) | {"mapping": _TABLE}})
    elif unread := _files_missing_from(out, corpus):
        notes.append(f"{out / _SETTINGS} was left as it is. To read these too, add them to its `data`: {unread}.")
    return Drafted(str(out / _SETTINGS), str(out / _TABLE), added, len(lines), notes)


def _checked_folder(output: Path | str | None, config: Config) -> Path:
    if output is None:
        raise InputError("Name a folder for the mapping, such as: -o mapped")
    if not config.data and not config.adapter:
        raise InputError("The new corpus.yaml needs a file to name. Save the table, and run `casekit init` on it.")
    if len(config.columns.labels) > 1 or config.columns.ticks:
        raise InputError("A mapping needs each row's category in one column. Name it under `columns.label`.")
    out = Path(output)
    if out.is_file() or out.suffix.lower() in (".csv", ".xlsx", ".yaml"):
        raise InputError(f"{out} is a file's name. Name a folder, for {_SETTINGS} and {_TABLE}.")
    return out


def _target(named: Any, its_list: dict[str, Any] | None, folder: Path, out: Path) -> dict[str, Any]:
    """The setting for the new class list, as seen from `folder`. A corpus.yaml that is in `out` has the last word."""
    file = out / _SETTINGS
    if not file.exists():
        if not named and not its_list:
            raise InputError("Name the class list to map to, with --to: a built-in list, a file or a codebook.")
        return dict(named or its_list or {})
    settings = read_yaml(file)
    mapping = validate(Config, settings, str(file)).mapping
    if not names_a_table(mapping) or (out / mapping).resolve() != (out / _TABLE).resolve():
        raise InputError(f"{file} exists, and does not use a {_TABLE} beside it. Write to another folder.")
    target = _list_of(settings, out, folder)
    if named and _rubric(named, folder).names != _rubric(target, folder).names:
        raise InputError(f"{file} has other classes. Leave out --to to go on with those, or write to another folder.")
    return target


def _list_of(settings: Mapping[str, Any], folder: Path, seen_from: Path | None = None) -> dict[str, Any]:
    own = {key: settings[key] for key in CLASS_LIST if key in settings}
    files: list[Path] = []
    load_rubric(validate(Config, own, _SETTINGS), folder, str(folder / _SETTINGS), files)
    return relocated(own, files, folder, seen_from or folder)


def _rubric(class_list: Mapping[str, Any], folder: Path) -> Rubric:
    return load_rubric(validate(Config, class_list, _SETTINGS), folder, _SETTINGS, [])


def _runner(corpus: Corpus, folder: Path, out: Path) -> ModelRunner:
    """Its cache is the new corpus's, and starts as a copy of the old one's, so that no text is embedded twice."""
    out.mkdir(parents=True, exist_ok=True)
    store = Store(out / ".casekit", corpus.inputs)
    store.make_folder()
    old = cache_database(folder / ".casekit").path
    if old.exists() and not store.cache.path.exists():
        with (
            suppress(sqlite3.Error),  # which costs only time
            closing(sqlite3.connect(old)) as source,
            closing(sqlite3.connect(store.cache.path)) as copy,
        ):
            source.backup(copy)
    return ModelRunner(store.folder)


def _files_missing_from(out: Path, corpus: Corpus) -> str:
    config = validate(Config, read_yaml(out / _SETTINGS), _SETTINGS)
    theirs = {path.resolve() for path in data_files(config.data_names, out)}
    return listed(path.name for path, _ in corpus.origin.files if path.resolve() not in theirs)
