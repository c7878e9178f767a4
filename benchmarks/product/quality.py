"""The local judge where labels are mostly right: python -m benchmarks.product.quality DATA

Scores are kept in benchmarks/product/out, so a second run is quick.
"""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import casekit
from benchmarks.common import data_folder, nlupp, plant, shown, with_interval


def mostly_right(data: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    """Corpora whose labels are mostly right, to be judged by their class names alone."""
    files = {
        "banking77": ("banking77/test.csv", ["text", "category"]),
        "cfpb": ("cfpb/complaints-2015-2020.csv", ["Consumer complaint narrative", "Product"]),
    }
    for name, (file, columns) in files.items():
        frame = casekit.read_table(data / file, columns).set_axis(["text", "label"], axis=1)
        yield name, frame[frame["text"] != ""]


def by_names(frame: pd.DataFrame, folder: Path) -> dict[str, tuple[float, float, float]]:
    settings = {"classes": sorted(set(frame["label"]))}
    study = casekit.from_frame(frame, folder, **settings)
    study.judge()
    flagged, undecided = ((study.rows()["verdict"] == verdict).to_numpy() for verdict in ("unsupported", "undecided"))
    noisy, planted = plant(frame, 0.1)
    caught = (casekit.from_frame(noisy, folder, **settings).rows()["verdict"] == "unsupported").to_numpy()[planted]
    return {
        "to check first": with_interval(lambda i: flagged[i].mean(), len(flagged)),
        "undecided": with_interval(lambda i: undecided[i].mean(), len(undecided)),
        "planted errors unsupported": with_interval(lambda i: caught[i].mean(), len(caught)),
    }


if __name__ == "__main__":
    data = data_folder()
    out = Path(__file__).parent / "out"
    out.mkdir(exist_ok=True)
    for corpus, frame in mostly_right(data):
        for name, value in by_names(frame, out).items():
            print(f"{corpus}, {len(frame)} rows, {name}: {shown(value)}", flush=True)
    frame, classes = nlupp(data)
    floors = casekit.from_frame(frame, out, classes=classes, judges=["local", {"column": "human"}]).judge().floors
    status = next(item.status for item in floors.judges if item.name == "local")
    print(f"nlupp: {status}, Jaccard with people's sets {floors.agreement[0].jaccard:.2f}")
