"""Time and memory on large corpora with five recorded judges: python -m benchmarks.product.scale DATA

Texts are Honolulu's, each made distinct; labels, sets and predictions are simulated.
"""

import csv
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import yaml

import casekit
from benchmarks.common import CASEKIT, RECORDED, VENDORS, data_folder, timed

COMMANDS = [["floors"], ["audit"], ["graph"], ["score"], ["report"], ["export-targets", "-o", "targets.parquet"]]


def write_corpus(folder: Path, texts: list[str], rows: int, classes: int) -> None:
    rng, names = np.random.default_rng(0), np.array([f"Service class {k}" for k in range(classes)], dtype=object)
    with (folder / "rows.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "city", "text", "label", *VENDORS, "first", "second"])
        for start in range(0, rows, 20_000):
            ids, truth = np.arange(start, start + 20_000), rng.integers(classes, size=20_000)

            def noisy(share: float, truth: np.ndarray = truth) -> np.ndarray:
                return names[np.where(rng.random(len(truth)) < share, rng.integers(classes, size=len(truth)), truth)]

            second = "|" + names[(truth + rng.integers(1, 4, len(ids))) % classes]
            sets = [noisy(0.05) + np.where(rng.random(len(ids)) < 0.4, second, "") for _ in VENDORS]
            text = [f"{texts[i % len(texts)]} Ref {i}" for i in ids]
            writer.writerows(zip(ids, ids % 7, text, noisy(0.15), *sets, noisy(0.2), noisy(0.3), strict=True))
    settings = {"data": "rows.csv", "columns": {"id": "id", "group": "city"}, "classes": names.tolist()}
    (folder / "corpus.yaml").write_text(yaml.dump(settings | {"judges": RECORDED, "predictions": ["first", "second"]}))


def pandas_seconds(path: Path) -> float:
    start = time.perf_counter()
    pd.read_csv(path)
    return time.perf_counter() - start


if __name__ == "__main__":
    texts = casekit.read_table(data_folder() / "honolulu/requests.csv", ["text"])["text"].tolist()
    for rows, classes in [(100_000, 14), (1_000_000, 14), (100_000, 1000), (20_000, 10_000)]:
        with TemporaryDirectory() as scratch:
            write_corpus(Path(scratch), texts, rows, classes)
            print(f"{rows:,} rows, {classes} classes, {(Path(scratch) / 'rows.csv').stat().st_size / 1e6:.0f} MB")
            print(f"  pandas.read_csv, without its import: {pandas_seconds(Path(scratch) / 'rows.csv'):.1f} s")
            for command in COMMANDS:
                print(
                    "  {}: {:.1f} s, {:.2f} GB".format(command[0], *timed(CASEKIT + command, Path(scratch))), flush=True
                )
