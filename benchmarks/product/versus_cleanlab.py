"""Time and memory of a first run, beside cleanlab's: python -m benchmarks.product.versus_cleanlab DATA [ROWS ...]

Both are whole processes on Gainesville's texts. With ROWS, casekit alone reads that many distinct texts instead.
Needs the `bench` extra, and the models already downloaded.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml

from benchmarks.common import CASEKIT, data_folder, timed
from benchmarks.corpora import gainesville


def first_run(rows: pd.DataFrame, with_cleanlab: bool) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows.to_csv(folder / "rows.csv", index=False)
        (folder / "corpus.yaml").write_text(yaml.dump({"data": "rows.csv", "classes": sorted(set(rows["label"]))}))
        script = Path(__file__).with_name("cleanlab_pipeline.py")
        commands = {"casekit": [*CASEKIT, "judge"], "casekit, second run": [*CASEKIT, "judge"]}
        if with_cleanlab:
            commands["cleanlab"] = [sys.executable, "-W", "ignore", script, "rows.csv", "found.csv"]
        for tool, command in commands.items():
            seconds, memory = timed(command, folder, statuses=[0])
            print(f"{len(rows):,} rows, {tool}: {seconds:.1f} s, {memory:.2f} GB", flush=True)


if __name__ == "__main__":
    os.environ["HF_HUB_OFFLINE"] = "1"  # so that neither tool waits for the hub
    portal = gainesville(data_folder()).loc[lambda frame: frame["text"].str.strip() != "", ["text", "label"]]
    # Every text is kept, under the city's own categories; spellings that differ only in case are one class.
    portal["label"] = portal["label"].str.lower()
    if not sys.argv[2:]:
        first_run(portal, with_cleanlab=True)
    for size in map(int, sys.argv[2:]):
        many = portal.sample(size, replace=True, random_state=0, ignore_index=True)
        first_run(many.assign(text=many["text"] + " Ref " + many.index.astype(str)), with_cleanlab=False)
