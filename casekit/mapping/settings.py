"""The corpus.yaml of a corpus under another class list."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from casekit.corpus.config import Config
from casekit.corpus.kinds import judge_settings
from casekit.corpus.recoding import recodes
from casekit.corpus.yamlfile import built_ins
from casekit.errors import InputError, listed, quoted

CLASS_LIST = ("rubric", "classes")
# Each of these names the old classes. What was under `exclude` gets a blank line, which the user can then fill.
_OF_THE_OLD_CLASSES = ("mapping", "renamed", "rules", "exclude", "pred_probs", "predictions", "bundle")


def class_list(name: Path | str, folder: Path) -> dict[str, Any]:
    """The setting for the built-in list or the file that the user has named, as seen from `folder`."""
    known = built_ins("casekit_rubrics")
    if os.path.isfile(name):
        return {"rubric": os.path.relpath(Path(name).resolve(), folder.resolve())}
    if str(name).lower() not in known:
        raise InputError(f"--to: {quoted(name)} is neither a file nor one of {listed(known)}.")
    return {"rubric": str(name).lower()}


def without_old_classes(settings: Mapping[str, Any], config: Config) -> tuple[dict[str, Any], list[str]]:
    """The settings that hold under any class list, and the names of the recorded judges, which do not."""
    kept = {key: value for key, value in settings.items() if key not in (*CLASS_LIST, *_OF_THE_OLD_CLASSES)}
    # Beside a label, `native` is only a note of where it came from. The label is what has to be mapped.
    unwanted = ["follows"] if recodes(config) or config.adapter else ["follows", "native"]

    def with_fewer_columns(part: Any) -> Any:
        if not isinstance(part, Mapping) or not part.get("columns"):
            return part
        return {**part, "columns": {role: name for role, name in part["columns"].items() if role not in unwanted}}

    kept = with_fewer_columns(kept)
    if data := kept.get("data"):
        kept["data"] = [*map(with_fewer_columns, data)] if isinstance(data, list) else with_fewer_columns(data)

    recorded = [judge.name for judge in config.judges if judge.columns]
    if recorded:
        entries = kept["judges"] if isinstance(kept["judges"], list) else [kept["judges"]]
        kept["judges"] = [entry for entry in entries if not judge_settings(entry).columns] or ["local"]
    if config.adapter:  # which may bring its own
        kept = {"judges": ["local"]} | kept | {"rules": [], "predictions": []}
    return kept, recorded
