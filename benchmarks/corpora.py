"""Seven real corpora, each with a reference that says which of its labels are wrong."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import casekit
from benchmarks.common import RECORDED, plant
from casekit.tables.names import fold, unify

NAMES = ["Honolulu", "Gainesville", "MSHA", "Konstanz", "News", "Jira", "Banking77"]


@dataclass
class Referenced:
    """`frame` has `text`, `label` and `reference`: a list of acceptable classes, or None where there is none."""

    name: str
    frame: pd.DataFrame
    settings: dict[str, Any]

    @property
    def known(self) -> np.ndarray:
        return self.frame["reference"].notna().to_numpy()

    @property
    def wrong(self) -> np.ndarray:
        """False where there is no reference."""
        pairs = zip(self.frame["label"], self.frame["reference"], strict=True)
        return np.array([own is not None and label not in own for label, own in pairs])

    def study(self, out: Path, **settings: Any) -> casekit.Study:
        (out / self.name).mkdir(parents=True, exist_ok=True)
        return casekit.from_frame(self.frame.drop(columns="reference"), out / self.name, **self.settings | settings)


def referenced(name: str, data: Path) -> Referenced:
    """Only Honolulu has class descriptions. Catch-alls are left out, as `init` would propose."""
    frame = _READERS[name](data)
    frame = frame[(frame["text"].str.strip() != "") & ~frame["label"].isin(["", "Other", "Hinweise"])]
    frame = frame.assign(label=unify(frame["label"]))  # spellings that differ only in case are one class
    spelt = {fold(name): name for name in set(frame["label"])}
    sets = [own and [spelt.get(fold(name), name) for name in own] for own in map(_listed, frame["reference"])]
    frame = frame[["text", "label"]].reset_index(drop=True).assign(reference=pd.Series(sets, dtype=object))
    return Referenced(
        name, frame, {"rubric": "mc311"} if name == "Honolulu" else {"classes": sorted(set(frame["label"]))}
    )


def _listed(cell: str) -> list[str] | None:
    return None if not cell else json.loads(cell) if cell.startswith("[") else [cell]


def _honolulu(data: Path) -> pd.DataFrame:
    """A label is wrong if most of the five vendors reject it, so a tie leaves it in the set."""
    frame = casekit.read_table(data / "honolulu/requests.csv")
    rows = casekit.from_frame(frame, data, rubric="mc311", judges=RECORDED).rows()
    tied = rows["label"].where(rows["verdict"] == "undecided")
    sets = [[*own, *([label] if pd.notna(label) else [])] for own, label in zip(rows["acceptable"], tied, strict=True)]
    return rows.assign(reference=[*map(json.dumps, sets)])


def gainesville(data: Path) -> pd.DataFrame:
    rows = casekit.read_table(data / "portals/gainesville.csv", ["id", "description", "request_type"])
    rows = rows.merge(casekit.read_table(data / "portals/gainesville-reference.csv"), on="id", how="left")
    return rows.fillna("").rename(columns={"description": "text", "request_type": "label"})


def _jira(data: Path) -> pd.DataFrame:
    rows = casekit.read_table(data / "jira/jackrabbit.csv")
    return rows.assign(text=rows["summary"] + "\n\n" + rows["description"])


def _banking(data: Path) -> pd.DataFrame:
    rows = casekit.read_table(data / "banking77/test.csv").rename(columns={"category": "label"})
    return plant(rows.assign(reference=rows["label"]), 0.1)[0]


_READERS = {
    "Honolulu": _honolulu,
    "Gainesville": gainesville,
    "MSHA": lambda data: casekit.read_table(data / "msha/injuries.csv"),
    "Konstanz": lambda data: casekit.read_table(data / "konstanz/reports.csv"),
    "News": lambda data: casekit.read_table(data / "news/crowd.csv"),
    "Jira": _jira,
    "Banking77": _banking,
}
