"""Going on from the corrected file: it is written beside the data, and corpus.yaml is pointed at it."""

import os
import re
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from casekit.corpus.yaml_entries import with_data_moved
from casekit.errors import InputError, counted
from casekit.evidence.workspace import Workspace
from casekit.fixing.output import fix
from casekit.review.settings_files import all_or_nothing, edit


def go_on(workspace: Workspace, judges: Sequence[str]) -> str:
    """Returns what to tell the reviewer. The files go into a new folder, since groups and ids go by their names."""
    sources = [path for path, _ in workspace.corpus.origin.files]
    if not (workspace.file and sources and workspace.settings.get("data")):
        raise InputError("These rows come from a program, and not from files under `data`. Download them instead.")
    shared = Path(os.path.commonpath([os.path.abspath(path.parent) for path in sources]))
    folder = _new_folder(shared)

    def moved(name: str) -> str:
        parts = Path(os.path.abspath(workspace.folder / os.path.expanduser(name))).parts
        path = folder.joinpath(*parts[len(shared.parts) :])
        is_relative = not os.path.isabs(os.path.expanduser(name))
        return Path(os.path.relpath(path, workspace.folder) if is_relative else path).as_posix()

    try:
        with all_or_nothing(workspace.file):
            fixed = fix(workspace, judges, folder)
            if not fixed.changed:
                raise InputError("No row has changed since the file was read, so there is nothing to go on from.")
            edit(workspace.file, lambda text: with_data_moved(text, moved))
            read = [path.resolve() for path, _ in workspace.reread().corpus.origin.files]
            if read != [Path(name).resolve() for name in fixed.files]:
                raise InputError("casekit cannot rewrite the patterns under `data`. Download the files instead.")
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    where = os.path.relpath(fixed.files[0] if len(sources) == 1 else folder, workspace.folder)
    return (
        f"You now work on {where}, with {counted(fixed.changed, 'row')} changed. {workspace.file.name} names it, "
        "every answer still counts, and the earlier data is as it was."
    )


def _new_folder(data: Path) -> Path:
    """`corrected` in the data's folder, and from the second time on `corrected-2` and so on beside that."""
    home = data.parent if re.fullmatch(r"corrected(-\d+)?", data.name) else data
    folders = (home / ("corrected" if number == 1 else f"corrected-{number}") for number in count(1))
    folder = next(folder for folder in folders if not os.path.lexists(folder))
    try:
        folder.mkdir()
    except OSError as error:
        raise InputError(f"Cannot make {folder}: {error.strerror}. Download the corrected file instead.") from error
    return folder
