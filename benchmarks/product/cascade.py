"""What the cascade of `judge --worst` finds and costs: python -m benchmarks.product.cascade DATA

Three of the five vendors' recorded sets on Honolulu are replayed through the tests' mock vendor, at prices of 1, 4 and
6 parts. Each vendor is the cheapest in two panels. The 100 random rows are left aside. Run `first_run` before it.
"""

import json
import shutil
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.common import VENDORS, data_folder, honolulu
from benchmarks.product.first_run import OUT
from casekit.asking import cascade
from casekit.corpus.masking import mask
from casekit.progress import log
from tests.support.vendor import Vendor

PARTS = (1, 4, 6)
PANELS = [[VENDORS[(first + step * place) % 5] for place in range(3)] for first in range(5) for step in (1, 2)]


def figures(data: Path, panel: list[str], worst: int, folder: Path) -> dict[str, float]:
    recorded = honolulu(data, folder, [{"name": name, "column": name} for name in panel])
    texts = mask(recorded.corpus.rows["text"])
    sets = recorded.sets()
    wrong = (recorded.rows()["verdict"] == "unsupported").to_numpy()

    if (OUT / "Honolulu").exists():  # for the local judge's scores
        shutil.copytree(OUT / "Honolulu/.casekit", folder / ".casekit", dirs_exist_ok=True)
    with ExitStack() as stack:
        servers = [stack.enter_context(Vendor()) for _ in panel]
        judges = []
        for server, name, parts in zip(servers, panel, PARTS, strict=True):
            replies = [json.dumps({"labels": own}) if isinstance(own, list) else "?" for own in sets[name].tolist()]
            server.answer = dict(zip(texts, replies, strict=True)).get
            judges.append(server.judge(name=name, price={"input": parts, "output": parts}))
        study = honolulu(data, folder, ["local", *judges])
        study.judge(sample=100, yes=True)
        plan = study.plan(worst=worst)
        run = study.judge(worst=worst, yes=True)

    actively_selected = np.isin(study.corpus.source_keys, study._workspace.evidence().panel.design.active.texts)
    found = actively_selected & wrong & (study.rows()["verdict"] == "unsupported").to_numpy()
    return {
        "cost": run.cost / (run.cost + run.saved),
        "planned": plan.cost / plan.most_cost,
        "found": found.sum(),
        "all three find": (actively_selected & wrong).sum(),
    }


def over_panels(data: Path, worst: int, still_high: float, panels: list[list[str]] = PANELS) -> dict[str, float]:
    results = []
    for panel in panels:
        with TemporaryDirectory() as folder, patch.object(cascade, "STILL_HIGH", still_high):
            results.append(figures(data, panel, worst, Path(folder)))
    table = pd.DataFrame(results)
    share = table["found"] / table["all three find"]
    return {
        "cost": table["cost"].mean(),
        "at most": table["cost"].max(),
        "planned": table["planned"].mean(),
        "same finds": table["found"].sum() / table["all three find"].sum(),
        "at least": share.min(),
    }


if __name__ == "__main__":
    log.disabled = True
    cases = [*((worst, cascade.STILL_HIGH) for worst in (50, 100, 200)), (100, 1)]
    table = pd.DataFrame({case: over_panels(data_folder(), *case) for case in cases}).T
    print(table.rename_axis(["--worst", "still high"]).round(3).to_string())
