"""A corpus's settings, for a corpus.yaml in another folder."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

_MAY_HOLD_PATHS = ("adapter", "options", "rubric", "mapping", "rules", "judges", "learners", "embeddings")


def relocated(settings: Mapping[str, Any], inputs: Collection[Path], folder: Path, to: Path) -> dict[str, Any]:
    """With the paths that started at `folder` starting at `to`. Outside `data`, those are the `inputs`."""

    def moved(name: Any) -> str:
        if os.path.isabs(os.path.expanduser(name)):
            return str(name)
        path = folder / name
        start = to.resolve()  # `..` leaves the folder that a link leads to
        try:
            return Path(os.path.relpath(path.parent.resolve() / path.name, start)).as_posix()
        except ValueError:  # on another drive
            return os.path.abspath(path)

    def with_inputs_moved(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: with_inputs_moved(item) for key, item in value.items()}
        if isinstance(value, list):
            return [*map(with_inputs_moved, value)]
        is_a_path = value and isinstance(value, str | Path) and os.path.exists(folder / value)
        return moved(value) if is_a_path and folder / value in inputs else value

    def data(entry: Any) -> Any:
        if isinstance(entry, list):
            return [*map(data, entry)]
        return {**entry, "file": moved(entry["file"])} if isinstance(entry, Mapping) else entry and moved(entry)

    return {
        key: data(value) if key == "data" else with_inputs_moved(value) if key in _MAY_HOLD_PATHS else value
        for key, value in settings.items()
    }
