"""The public release: its rows, its vendors' sets as recorded judges, and its models' predictions."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from casekit import InputError, Source, read_table

ROWS = "data/eval_split.csv"
# By the end of the file's name.
_JUDGES = {
    "": ("openai", "gpt-4o-mini"),
    "gemini25flash": ("gemini", "gemini-2.5-flash"),
    "deepseek": ("deepseek", "deepseek-chat"),
    "mistral": ("mistral", "mistral-small"),
    "cohere": ("cohere", "command-r"),
}


def read(folder: Path) -> Source:
    rows = read_table(folder / ROWS, ["city", "role", "label", "text"]).rename(
        columns={"city": "group", "role": "split"}
    )
    position = rows.groupby(["group", "split"]).cumcount()
    rows["id"] = rows["group"] + "-" + rows["split"] + "-" + position.astype(str)
    inputs = [folder / ROWS]
    judges = []
    predictions = []
    for path in sorted((folder / "results" / "preds").glob("*.json")):
        inputs.append(path)
        content = json.loads(path.read_bytes())
        ending = path.stem.removeprefix("acceptable_sets").lstrip("_")
        if not path.stem.startswith("acceptable_sets"):
            for protocol, by_city in content.items():
                if isinstance(by_city, dict):
                    suffix = "" if protocol in ("loco", "zeroshot") else f", {protocol}"
                    name = path.stem.removeprefix("llm_") + suffix
                    rows[name] = _aligned(rows, by_city, path).fillna("")
                    predictions.append(name)
        elif ending in _JUDGES:
            name, model = _JUDGES[ending]
            rows[name] = _aligned(rows, content, path).map(_cell, na_action="ignore").fillna("")
            judges.append({"name": name, "column": name, "model": model})
    return Source(rows, {"rubric": "mc311", "judges": judges, "predictions": predictions}, inputs=inputs)


def _cell(answer: Any) -> str:
    """A failure keeps its marker, which is no class, so it counts as a failure even if every judge failed."""
    return json.dumps(answer if isinstance(answer, list) else [answer])


def _aligned(rows: pd.DataFrame, by_city: dict[str, list[Any]], path: Path) -> pd.Series:
    """The release lists values in the order of each city's test rows."""
    column = pd.Series(None, index=rows.index, dtype=object)
    for city, values in by_city.items():
        tested = rows.index[(rows["group"] == city) & (rows["split"] == "test")]
        if len(tested) != len(values):
            raise InputError(
                f"{path} has {len(values):,} values for {city}, but {ROWS} has {len(tested):,} test rows for it. "
                "They are aligned by position, so both must come unchanged from one release."
            )
        column[tested] = pd.Series(values, index=tested, dtype=object)
    return column
