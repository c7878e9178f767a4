"""casekit and cleanlab as whole processes on the same rows: python -m benchmarks.speed.versus_cleanlab DATA

Needs the `bench` extra, and the models already downloaded.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml
from sklearn.metrics import average_precision_score, f1_score

import casekit
from benchmarks.common import CASEKIT, RECORDED, data_folder, honolulu, timed


def compare(name: str, rows: pd.DataFrame, rubric: dict, judges: list[str], truth: pd.Series | None) -> None:
    def report(tool: str, cost: tuple[float, float], found: pd.DataFrame | None = None) -> None:
        line = f"{name}, {len(rows)} rows, {tool}: {cost[0]:.1f} s, {cost[1]:.2f} GB"
        if truth is not None and found is not None:
            precision, f1 = average_precision_score(truth, -found["support"]), f1_score(truth, found["flagged"])
            line += f", average precision {precision:.3f}, F1 {f1:.3f}"
        print(line, flush=True)

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows.to_csv(folder / "rows.csv", index=False)
        script = Path(__file__).with_name("cleanlab_pipeline.py")
        cost = timed([sys.executable, "-W", "ignore", script, "rows.csv", "found.csv"], folder)
        report("cleanlab", cost, pd.read_csv(folder / "found.csv"))
        for judge in judges:
            (folder / judge).mkdir()
            (folder / judge / "corpus.yaml").write_text(yaml.dump({"data": "../rows.csv", "judges": [judge]} | rubric))
            cost = timed([*CASEKIT, "judge"], folder / judge)
            found = None if truth is None else casekit.load(folder / judge).rows()
            report(judge, cost, None if found is None else found.assign(flagged=found["verdict"] == "unsupported"))
            report(f"{judge}, second run", timed([*CASEKIT, "judge"], folder / judge))


if __name__ == "__main__":
    os.environ["HF_HUB_OFFLINE"] = "1"  # so that neither tool waits for the hub
    data = data_folder()
    with TemporaryDirectory() as store:
        panel = honolulu(data, Path(store), RECORDED).rows()
    truth = panel["verdict"] == "unsupported"
    compare("honolulu", panel[["text", "label"]], {"rubric": "mc311"}, ["local", "local-thorough"], truth)
    portal = casekit.read_table(data / "portals/gainesville.csv", ["description", "request_type"])
    portal = portal.set_axis(["text", "label"], axis=1).loc[lambda frame: frame["text"].str.strip() != ""]
    # Every text is kept, under the city's own categories; spellings that differ only in case are one class.
    portal["label"] = portal["label"].str.lower()
    compare("gainesville", portal, {"classes": sorted(set(portal["label"]))}, ["local"], None)
