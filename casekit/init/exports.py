"""Guessing the settings of several exports whose columns differ: each one's columns, and the classes of all."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from casekit.corpus.config import Columns, Config
from casekit.corpus.corpus import Corpus
from casekit.corpus.data_files import default_groups, entries_by_file, own_layout, share_columns, views_of
from casekit.corpus.recoding import recodes
from casekit.corpus.yamlfile import validate
from casekit.errors import InputError, listed, quoted
from casekit.init.label_columns import with_roles
from casekit.init.propose import Book, Export, Named, Proposal, first_header, guess_classes, guess_columns, use_rules
from casekit.init.roles import Roles
from casekit.tables.columns import OUR_COLUMNS
from casekit.tables.layout import Layout
from casekit.tables.names import fold_header
from casekit.tables.table import data_files, detect_layout, read_chunks, read_several


def propose_exports(paths: Sequence[Path], named: Named, rules: str | None, book: Book | None) -> Proposal | None:
    """None if one set of columns will do for all. A column that the user has `named` is for the files that have it."""
    if len(paths) < 2 or not (guesses := _differing_guesses(paths, named, book)):
        return None
    if not all("parent" in guess.roles.columns for guess in guesses.values()):
        for guess in guesses.values():  # a name that two files share could not be placed
            guess.roles.columns.pop("parent", None)
    for guess in guesses.values():
        _keep_follows_of_its_own(guess, guesses.values())
        if rules:
            use_rules(guess, rules)
    groups = zip(paths, default_groups(paths), strict=True)
    exports = [_export(path, guesses[path], group, "group" in named) for path, group in groups]

    separator = next(filter(None, (guess.separator for guess in guesses.values())), None)
    proposal = Proposal(exports=exports, rubric=rules, rules=rules, separator=separator)
    if not rules:
        table, proposal.roles = _one_table(exports, [guess.header for guess in guesses.values()])
        guess_classes(proposal, table, book, paths[0])
    return proposal


def added_exports(config: Config, folder: Path, names: Sequence[Path]) -> list[Export]:
    """For `init --update`. There are none if the files can be added as plain paths."""
    known = entries_by_file(config, folder)
    paths = [path for path in data_files(map(str, names), Path()) if path.resolve() not in map(Path.resolve, known)]
    if not paths or not known:
        return []
    # Several plain paths are one institution's, and an entry beside them would make each a group.
    are_plain = all(isinstance(entry, str) for entry in config.data)
    if are_plain and (len(known) > 1 or all(_has_columns(path, config) for path in paths)):
        return []
    headers = {path: _header(path, own_layout(config, entry)) for path, entry in known.items()}
    old_groups = [entry.group or name for entry, name in zip(known.values(), default_groups([*known]), strict=True)]
    exports = []
    for path, group in zip(paths, default_groups([*known, *paths])[len(known) :], strict=True):
        for (old, entry), old_group in zip(known.items(), old_groups, strict=True):
            if _header(path, own_layout(config, entry)) == headers[old] != set():
                settings = entry.model_dump(include={"columns", "format"}, exclude_unset=True)
                note = (
                    f"{path.name} has the columns of {old.name}. If it is from the same institution, give it "
                    f"`group: {old_group}`, so that rows which are in both count once."
                )
                exports.append(Export(path, {"group": group, "columns": {}} | settings, [], [note]))
                break
        else:
            exports.append(_new_export(path, group, config))
    return exports


def lists_differ(corpus: Corpus) -> bool:
    """Whether most labels of some file are in classes that no other file uses."""
    if corpus.config.rubric or recodes(corpus.config) or "file" not in corpus.rows:
        return False
    files = pd.Series(corpus.facet("file")[0])
    is_its_own = files.groupby(corpus.labels.code).transform("nunique") == 1
    # Among one institution's files, a single such file is a month with a new category.
    fewest = 1 if views_of(corpus.origin.files) else 2
    return files.nunique() > 1 and bool((is_its_own.groupby(files).mean() > 0.5).sum() >= fewest)


def _differing_guesses(paths: Sequence[Path], named: Named, book: Book | None) -> dict[Path, Proposal]:
    """Each file's format and roles; or nothing, if every file has each column that another's guess uses."""
    wanted = {role: [names] if isinstance(names, str) else list(names) for role, names in named.items()}
    kinds: dict[frozenset[str], list[Path]] = {}
    for path in paths:
        kinds.setdefault(_folded(first_header(path, [name for names in wanted.values() for name in names])), []).append(
            path
        )
    if len(kinds) == 1:
        return {}

    anywhere = frozenset().union(*kinds)
    guesses: dict[Path, Proposal] = {}
    headers = []
    errors = []
    for header, alike in kinds.items():
        elsewhere = anywhere - header
        its_own = {role: [n for n in names if fold_header(n) not in elsewhere] for role, names in wanted.items()}
        try:
            guess = _guess(alike, {role: names for role, names in its_own.items() if names}, book)
        except InputError as error:  # a month's few rows may be too few to guess from
            errors.append(error)
            headers.append(header)
        else:
            guesses |= dict.fromkeys(alike, guess)
            headers.append(_folded(guess.header))
    used = _folded(name for guess in guesses.values() for name in _used(_columns(guess)))
    if guesses and all(used <= header for header in headers):
        return {}
    if errors:
        raise errors[0]
    return guesses


def _guess(paths: Sequence[Path], named: Named, book: Book | None) -> Proposal:
    """Of a category's code and name, the name is the label: another institution may use the same codes."""
    guess, table = guess_columns(paths, named, book)
    roles = guess.roles
    if roles.twin and not book and "label" not in named:
        pair = roles.columns["label"], roles.twin
        roles.columns["label"], roles.twin = sorted(pair, key=lambda name: -_wordiness(table[name]))
    return guess


def _wordiness(cells: pd.Series) -> int:
    return len(re.findall(r"[^\W\d]{3,}", " ".join(cells.unique()))) - sum(map(str.isdigit, "".join(cells.unique())))


def _keep_follows_of_its_own(guess: Proposal, guesses: Iterable[Proposal]) -> None:
    """Under a header that two files have, `fix` could write one institution's code into the other's file.

    A role's name is taken, too: the files share their columns under those.
    """
    taken = [_folded(Columns.model_fields), *(_folded(other.header) for other in guesses)]
    if (twin := guess.roles.twin) and sum(fold_header(twin) in header for header in taken) > 1:
        guess.roles.twin = None


def _new_export(path: Path, group: str, config: Config) -> Export:
    guess = _guess([path], {}, None)
    guess.roles.twin = None
    guess.roles.columns.pop("parent", None)
    if config.columns.native or any(not isinstance(entry, str) and entry.columns.native for entry in config.data):
        guess.roles.columns["native"] = guess.roles.columns.pop("label")
    # The top-level `format` was written for other files.
    detected = detect_layout(path, Layout(**guess.format))
    overridden = config.format.model_fields_set - {"dates"}
    guess.format = {key: getattr(detected, key) or [] for key in overridden & {"empty", "fill_down"}} | guess.format
    guess.format |= {key: value for key in overridden if (value := getattr(detected, key)) not in (None, ())}
    return _export(path, guess, group, keeps_group=False)


def _export(path: Path, guess: Proposal, group: str, keeps_group: bool) -> Export:
    """The file is the group, unless the user has named a column for that."""
    columns = _columns(guess)
    if not keeps_group:
        columns.pop("group", None)
    formats = guess.format | ({"dates": guess.dates} if guess.dates else {})
    entry = {"group": None if "group" in columns else group, "columns": columns, "format": formats}
    notes = []
    if runners_up := guess.roles.runners_up:
        notes.append(f"The label of {path.name} could also be {listed(runners_up)}. If so, change it under `data`.")
    if ticket := columns.get("ticket"):
        notes.append(f"In {path.name}, the messages that share a {quoted(ticket)} are read as one text.")
    unused = [name for name in guess.header if name not in _used(columns)]
    return Export(path, {key: value for key, value in entry.items() if value}, unused, notes)


def _columns(guess: Proposal) -> dict[str, Any]:
    roles = guess.roles
    single = {role: name for role, name in roles.columns.items() if role != "label" or not roles.across}
    columns = {"text": roles.text[0] if len(roles.text) == 1 else roles.text} | roles.across
    columns |= dict(sorted(single.items(), key=lambda item: item[0] not in ("label", "native")))
    return columns | ({"follows": roles.follows} if roles.follows else {})


def _one_table(exports: Sequence[Export], headers: Sequence[Sequence[str]]) -> tuple[pd.DataFrame, Roles]:
    """As it will be loaded, and its roles. It has no column, such as a recorded judge's, that some file lacks."""
    entries = [{"file": str(export.path)} | export.entry for export in exports]
    config, views = share_columns(validate(Config, {"data": entries}, "data"), Path(), "data")
    parts = [
        (path, replace(detect_layout(path, own_layout(config, entry, views[path].required)), view=views[path]))
        for path, entry in entries_by_file(config, Path()).items()
    ]
    columns = config.columns
    named = columns.model_dump(exclude={"follows", "ticks"}, exclude_unset=True)
    everywhere = frozenset.intersection(*map(_folded, headers))
    table = read_several(parts)[0]
    if len(columns.labels) > 1:
        forms = {role: names for role, names in named.items() if role in ("text", "label", "codings")}
        return with_roles(table[[*columns.text, *columns.labels]], forms, "data")[:2]
    kept = [name for name in table if name in (*_used(named), *OUR_COLUMNS) or fold_header(name) in everywhere]
    return table[kept], Roles(named.pop("text"), named)


def _has_columns(path: Path, config: Config) -> bool:
    columns = config.columns
    needed = [*columns.text, *columns.labels, *filter(None, [columns.native])]
    return _folded(needed) <= _header(path, own_layout(config, None, needed))


def _header(path: Path, layout: Layout) -> frozenset[str]:
    """Empty if the file is not written in that way."""
    try:
        return _folded(next(read_chunks(path, layout=layout), pd.DataFrame()).columns)
    except InputError:
        return frozenset()


def _used(columns: Named) -> list[str]:
    return [name for names in columns.values() for name in ([names] if isinstance(names, str) else names)]


def _folded(header: Iterable[str]) -> frozenset[str]:
    return frozenset(fold_header(name) for name in header if name not in OUR_COLUMNS)
