"""The files under `data`, and how those with columns of their own are read as one table.

Each file's columns are renamed at reading to shared names: those of the top-level `columns`, or else the roles'.
Edits are renamed back. So nothing that uses the table knows that the files differ.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from casekit.corpus.config import Columns, Config, DataFile, Format
from casekit.corpus.dates import AmbiguousDates, as_iso
from casekit.corpus.recoding import recodes
from casekit.corpus.text import join_parts
from casekit.corpus.yamlfile import validate
from casekit.errors import InputError
from casekit.tables.columns import TASK, match_columns, text_column
from casekit.tables.layout import Layout
from casekit.tables.names import fold_header, fold_ids
from casekit.tables.table import data_files, file_names


@dataclass(frozen=True)
class SharedColumns:
    """A `View` of one file. `own` has the file's columns for each shared name: none, one, or a text's several.

    `constants` stand in for columns that it lacks. The shared columns in `ids` start with its `group`, since two
    institutions may use the same numbers; and `time` is rewritten, since they may write dates differently.
    """

    own: Mapping[str, Sequence[str]]
    required: Sequence[str]
    group: str
    constants: Mapping[str, str]
    ids: Sequence[str]
    time: str | None
    dates: Sequence[str]
    dayfirst: bool | None

    def sources(self, shared: Sequence[str]) -> list[str]:
        return [name for wanted in shared for name in self.own.get(wanted, [wanted])]

    def shared(self, table: pd.DataFrame, wanted: Sequence[str] = ()) -> pd.DataFrame:
        header = [*map(str, table.columns)]
        at = match_columns(header, (), [*self.sources([*self.own]), TASK], "The table")
        columns = {}
        for name, own in self.own.items():
            if len(own) == 1 and own[0] in at:
                columns[name] = table.iloc[:, at[own[0]]]
            elif own and set(own) <= at.keys():
                columns[name] = join_parts(pd.DataFrame({part: _text(table.iloc[:, at[part]]) for part in own}), own)
            elif name in self.constants:
                columns[name] = pd.Series(self.constants[name], table.index, "str")
        renamed = {at[own[0]] for own in self.own.values() if len(own) == 1 and own[0] in at}
        taken = set(map(fold_header, self.own))
        for i, name in enumerate(header):
            if i not in renamed or (name in wanted and name not in self.own):
                columns[f"{name} (unused)" if fold_header(name) in taken else name] = table.iloc[:, i]

        for name in columns.keys() & self.ids:
            ids = fold_ids(_text(columns[name]))
            columns[name] = (f"{self.group}-" + ids).where(ids != "", "")
        if self.time in columns:
            with suppress(AmbiguousDates):  # whatever needs them says so
                columns[self.time] = as_iso(_text(columns[self.time]), self.dates, self.dayfirst)
        return pd.DataFrame(columns, copy=False)

    def own_name(self, shared: str) -> str | None:
        if shared in self.own:
            return next(iter(self.own[shared]), None)
        has_a_role = fold_header(shared) in map(fold_header, self.sources([*self.own]))
        return None if has_a_role else shared


def _text(column: pd.Series) -> pd.Series:
    return pd.Series(text_column(column), column.index)


def views_of(files: Sequence[tuple[Path, Layout]]) -> dict[Path, SharedColumns]:
    return {path: layout.view for path, layout in files if isinstance(layout.view, SharedColumns)}


def entries_by_file(config: Config, folder: Path) -> dict[Path, DataFile]:
    """Each file, with the first entry that names it."""
    found: dict[Path, tuple[Path, DataFile]] = {}
    for entry in config.data:
        entry = DataFile(file=entry) if isinstance(entry, str) else entry
        for path in data_files([entry.file], folder):
            found.setdefault(path.resolve(), (path, entry))
    return dict(found.values())


def own_format(config: Config, entry: DataFile | None) -> Format:
    return config.format.model_copy(update=entry.format.model_dump(exclude_unset=True) if entry else {})


def own_layout(config: Config, entry: DataFile | None, wanted: Sequence[str] = ()) -> Layout:
    """As far as it is stated."""
    return Layout(**own_format(config, entry).model_dump(exclude={"dates"}), wanted=wanted)


def default_groups(paths: Sequence[Path]) -> list[str]:
    """Each file's name without its suffixes, or else as much of its path as tells it from the others."""
    names = file_names(paths)
    stems = [Path(name.removesuffix(".gz").removesuffix(".zip")).with_suffix("") for name in names]
    forms = [(stem.name, stem.as_posix(), name) for stem, name in zip(stems, names, strict=True)]
    uses = Counter(form for of_file in forms for form in set(of_file))
    return [next((form for form in of_file if uses[form] == 1), of_file[-1]) for of_file in forms]


def share_columns(config: Config, folder: Path, where: str) -> tuple[Config, dict[Path, SharedColumns]]:
    """The settings with the shared names under `columns`, and each file's view. Plain paths need none."""
    if all(isinstance(entry, str) for entry in config.data):
        return config, {}
    entries = entries_by_file(config, folder)
    defaults = config.columns.model_dump(exclude_unset=True)
    idle = {"follows"} if recodes(config) else None  # `fix` then leaves the category's column as it is
    stated = [entry.columns.model_dump(exclude=idle, exclude_unset=True) for entry in entries.values()]
    shared = _shared_names(defaults, stated, where)
    columns = validate(Columns, shared, f"{where}: the files' `columns`")
    groups = [entry.group or name for entry, name in zip(entries.values(), default_groups([*entries]), strict=True)]

    views = {}
    for (path, entry), its_own, group in zip(entries.items(), stated, groups, strict=True):
        own = _own_names(shared, defaults, its_own)
        if entry.group:
            own[shared["group"]] = []
        named = [name for names in its_own.values() for name in _listed(names)]
        needed = [name for wanted in [*columns.text, *columns.labels] for name in own[wanted]]
        views[path] = SharedColumns(
            own=own,
            required=list(dict.fromkeys([*needed, *named])),
            group=group,
            constants={shared["group"]: group} | ({columns.weight: "1"} if columns.weight else {}),
            ids=[*filter(None, [columns.id, columns.ticket, TASK])] if entry.group or len(entries) > 1 else [],
            time=columns.time,
            dates=own_format(config, entry).dates,
            dayfirst=config.dayfirst,
        )
    return config.model_copy(update={"columns": columns}), views


def _shared_names(defaults: dict[str, Any], stated: Sequence[dict[str, Any]], where: str) -> dict[str, Any]:
    """By role. Columns whose headers mean something, as coders' do, keep them."""
    in_effect = [{"text": ["text"]} | defaults | its_own for its_own in stated]
    shared: dict[str, Any] = {"group": defaults.get("group", "group")}
    for role in Columns.model_fields:
        given = [columns[role] for columns in in_effect if columns.get(role)]
        if not given:
            continue
        if role == "text":
            default = defaults.get(role, [])
            alike = len(given[0]) > 1 and all(names == given[0] for names in given)
            shared[role] = given[0] if alike else default if len(default) == 1 else [role]
        elif role in ("label", "ticks") and any(len(_listed(names)) > 1 for names in given):
            if any(columns.get(role) != given[0] for columns in in_effect):
                raise InputError(f"{where}: labels that lie across several columns need the same ones in every file.")
            shared[role] = given[0]
        elif role != "label" and isinstance(given[0], list):
            shared[role] = list(dict.fromkeys(name for names in given for name in names))
        else:
            shared[role] = _listed(defaults.get(role, role))[0]
    if "ticket" in shared:
        shared.setdefault("id", shared["ticket"])
    return shared


def _own_names(shared: dict[str, Any], defaults: dict[str, Any], stated: dict[str, Any]) -> dict[str, list[str]]:
    """By shared name. Where two roles have the same one, that which the file's entry names decides."""
    in_effect = {"text": "text", "label": "label"} | defaults | stated
    in_effect.setdefault("id", in_effect.get("ticket", []))
    own: dict[str, list[str]] = {}
    for role in sorted(shared, key=lambda role: (role == "show", role not in stated)):
        names = _listed(in_effect.get(role, []))
        is_renamed = isinstance(shared[role], str) or (role == "text" and len(shared[role]) == 1)
        for name in _listed(shared[role]):
            own.setdefault(name, names if is_renamed else [name] if name in names else [])
    return own


def _listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names
