"""Getting to a corpus.yaml: from a table with `init`, or from an adapter's download with `fetch`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from casekit.corpus.adapter import find_adapter, guarded
from casekit.corpus.config import Config
from casekit.corpus.labels import UnknownLabels
from casekit.corpus.load import load_corpus
from casekit.corpus.rubric import Class
from casekit.corpus.yamlfile import read_yaml, validate
from casekit.errors import InputError, listed, quoted
from casekit.files import whole_file
from casekit.init.propose import is_catch_all, propose, unspaced
from casekit.init.template import starter_yaml
from casekit.init.yaml_editing import with_entries
from casekit.shell import argument
from casekit.tables.decoding import open_text
from casekit.tables.names import fold_codes, unify
from casekit.tables.several import data_files
from casekit.tables.writing import write_yaml

_MOST_ASKED = 30  # bare codes; for more, a codebook is quicker


@dataclass(frozen=True)
class Written:
    path: str
    summary: list[str]
    notes: list[str]


def init(
    data: Path | str | Sequence[Path | str],
    path: Path | str = "corpus.yaml",
    columns: Mapping[str, str | Sequence[str]] | None = None,
    rules: str | None = None,
    force: bool = False,
    describe: Callable[[str], str] | None = None,
) -> Written:
    """Write a corpus.yaml for `data`. `describe` is asked about each label that is a bare code."""
    names, path = [*map(Path, [data] if isinstance(data, Path | str) else data)], Path(path)
    if path.exists() and not force:
        raise InputError(
            f"{path} exists. Add --update to take in new categories, --force to replace it, or -o to write elsewhere."
        )
    files = data_files(map(str, names), Path())
    found = propose(files, columns or {}, rules)
    bare = [name for name in found.classes if validate(Class, {"name": name}, str(files[0])).bare]
    for name in bare if describe and len(bare) <= _MOST_ASKED else ():
        found.classes[name].description = describe(name) if describe else ""
    with whole_file(path, files) as scratch:
        scratch.write_text(starter_yaml(found, [_seen_from(path, name) for name in names]), encoding="utf-8")
        corpus = load_corpus(read_yaml(scratch), path.parent, path)  # never leave a file that does not load

    roles = ", ".join(
        [
            f"text is {listed(found.roles.text)}",
            *(f"{role} is {quoted(name)}" for role, name in found.roles.columns.items()),
        ]
    )
    summary = [
        f"Wrote {path}: {len(corpus):,} rows, {len(corpus.rubric.classes):,} classes.",
        f"The {found.adapter} adapter knows this file." if found.adapter else f"Columns: {roles}.",
        "Next: casekit judge" + ("" if path == Path("corpus.yaml") else f" {argument(path)}"),
    ]
    notes = []
    if found.roles.runners_up:
        notes.append(
            f"The label could also be {listed(found.roles.runners_up)}. To choose, add: --label COLUMN --force"
        )
    if found.format:
        notes.append(
            "The file is read with " + ", ".join(f"{key} {value!r}" for key, value in found.format.items()) + "."
        )
    if corpus.labels.several_a_row:
        notes.append(f"Some rows have several labels, {len(corpus.labels):,} in all. Each gets its own verdict.")
    if found.exclude:
        notes.append(f"Left out as catch-alls, under `exclude`: {listed(found.exclude)}.")
    if found.recorded:
        notes.append(f"Taken as recorded judges: {listed(found.recorded)}.")
    if found.fitting_rules:
        notes.append(
            f"The built-in {found.fitting_rules} rules suit these labels. To audit its shared classes instead "
            f"of your own, add: --rules {found.fitting_rules} --force"
        )
    if undescribed := [name for name in bare if not found.classes[name].description]:
        notes.append(
            f"These labels are bare codes: {listed(undescribed, 8)}. Describe each under `classes`, "
            "or name a codebook under `rubric`."
        )
    return Written(str(path), summary, notes)


def update(path: Path | str = "corpus.yaml", data: Sequence[Path | str] = ()) -> Written:
    """Add `data` to the files of a corpus.yaml, and then every label that it does not know yet."""
    path = Path(path)
    config = validate(Config, read_yaml(path), str(path))
    with open_text(path) as stream:
        text = before = stream.read()
    known = {file.resolve() for file in data_files(config.data, path.parent)}
    files = [Path(name) for name in data if {own.resolve() for own in data_files([str(name)], Path())} - known]
    text = with_entries(text, "data", dict.fromkeys(_seen_from(path, name) for name in files))
    added: dict[str, dict[str, str | None]] = {}
    with whole_file(path) as scratch:
        scratch.write_bytes(text.encode())
        try:
            load_corpus(read_yaml(scratch), path.parent, path)
        except UnknownLabels as unknown:
            added = _places(unknown, config)
        for key, entries in added.items():
            text = with_entries(text, key, entries)
        scratch.write_bytes(text.encode())
        corpus = load_corpus(read_yaml(scratch), path.parent, path)
    summary = [f"Added to `{key}`: {listed(entries, 20)}." for key, entries in added.items() if entries]
    state = "Updated" if text != before else "Nothing is new in"
    summary += [f"{state} {path}: {len(corpus):,} rows, {len(corpus.rubric.classes):,} classes."]
    notes = [
        "A new class is a new question, so hosted judges are asked about every text again. The plan says so first."
    ]
    return Written(str(path), [*summary, "Next: casekit judge"], notes if added.get("classes") else [])


def _places(unknown: UnknownLabels, config: Config) -> dict[str, dict[str, str | None]]:
    """Each new label under its key: a catch-all, another spelling of a class, or a class."""
    spelt = {unspaced(name): name for name in unknown.rubric.names}
    places: dict[str, dict[str, str | None]] = {"classes": {}, "mapping": {}, "exclude": {}}
    for name in unify(fold_codes(unknown.labels)).value_counts().index:
        if is_catch_all(name) and not config.columns.parent:
            places["exclude"][name] = None
        elif (same := spelt.setdefault(unspaced(name), name)) != name:
            places["mapping"][name] = same
        else:
            places["classes"][name] = None
    elsewhere = {"classes": config.classes is None, "mapping": isinstance(config.mapping, str)}
    for key in (key for key, entries in places.items() if entries and elsewhere.get(key)):
        file = config.mapping if key == "mapping" else config.rubric or config.adapter
        raise InputError(
            f"The {key} are in {file}, which --update does not edit. Add there: {listed(places[key], 20)}."
        )
    return places


def _seen_from(path: Path, data: Path) -> str:
    """How the corpus.yaml at `path` names that file."""
    if data.is_absolute() and not data.is_relative_to(path.parent.absolute()):
        return str(data)
    return Path(os.path.relpath(data.parent.resolve() / data.name, path.parent.resolve())).as_posix()


def fetch(name: str, path: Path | str = "corpus.yaml", options: Mapping[str, Any] | None = None) -> Written:
    """Download with the options in `path`, if it exists, under `options`; and write `path` if it does not."""
    path = Path(path)
    own: dict[str, Any] = {}
    if path.exists():
        config = validate(Config, read_yaml(path), str(path))
        if (config.adapter or "").lower() != name.lower():
            raise InputError(
                f"{path} is not for adapter {quoted(name)}. Name a new file: casekit fetch {name} NEW/corpus.yaml"
            )
        own = config.options
    adapter = find_adapter(name, path.parent)
    if not hasattr(adapter, "fetch"):
        raise InputError(f"Adapter {quoted(name)} does not download anything. Give it your file in corpus.yaml.")
    with guarded(name):
        found = adapter.fetch(own | dict(options or {}), path.parent)
    if not path.exists():
        write_yaml({path: {"adapter": name, "options": found}})
    return Written(str(path), [f"Fetched the data for {path}. Next: casekit judge {argument(path)}"], [])
