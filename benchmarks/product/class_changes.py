"""Renames and renumbered codes, planted in real corpora: python -m benchmarks.product.class_changes DATA

Each trial draws a day from the middle 60% of the rows, and classes with 10 rows on each side of it. The controls are
the corpus as it is, and random halves of its rows. Banking77 has no dates, so it gets random ones.
"""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import casekit
from benchmarks.common import data_folder
from casekit.evidence.dated_texts import dated_texts
from casekit.stats.renames import DatedTexts, renamed_classes, renumberings

OUT = Path(__file__).parent / "out"
TRIALS = 20
SEED = 1  # the rule was chosen with seed 0 in view
LEAST_ROWS = 10
CYCLES = {"swap": 2, "rotation": 4}  # how many codes pass their meanings round
CORPORA = {  # the file, and its columns of texts, labels and dates
    "Banking77": ("banking77/test.csv", "text", "category", None),
    "MSHA": ("msha/injuries.csv", "text", "label", "date"),
    "Konstanz": ("konstanz/reports.csv", "text", "label", "date"),
    "Gainesville": ("portals/gainesville.csv", "description", "request_type", "created"),
}


def texts_of(name: str, data: Path, judges: list[str]) -> DatedTexts:
    file, text, label, date = CORPORA[name]
    table = casekit.read_table(data / file)
    random_days = pd.to_datetime(np.random.default_rng(0).integers(20_000, 20_365, len(table)), unit="D").astype(str)
    frame = pd.DataFrame({"text": table[text], "label": table[label], "date": table[date] if date else random_days})
    (OUT / name).mkdir(parents=True, exist_ok=True)
    study = casekit.from_frame(frame, OUT / name, columns={"time": "date"}, judges=judges)
    if judges:
        study.judge()
    return dated_texts(study._workspace.evidence(()).proxy_model.out_of_sample)


def advice(texts: DatedTexts) -> set[tuple[str, int, int]]:
    renamed = {("renamed", old, new) for old, new in renamed_classes(*texts).items()}
    return renamed | {("meant", code, meaning) for _, code, meaning in renumberings(*texts)}


def planted(texts: DatedTexts, kind: str, rng: np.random.Generator) -> tuple[DatedTexts, set[tuple[str, int, int]]]:
    """The texts with other labels before some day, and the advice that would be right."""
    if kind == "control":
        half = rng.random(len(texts.days)) < 0.5
        return DatedTexts(*(values[half] for values in texts)), set()
    earlier = texts.days < np.quantile(texts.days, rng.uniform(0.2, 0.8))
    count = texts.labels.max() + 1
    fewest = np.minimum(*(np.bincount(texts.labels, side, count) for side in (earlier, ~earlier)))
    classes = rng.choice(np.flatnonzero(fewest >= LEAST_ROWS), CYCLES.get(kind, 1), replace=False)
    old_code = np.arange(count)
    old_code[classes] = count if kind == "rename" else np.roll(classes, 1)
    right = {("renamed" if kind == "rename" else "meant", int(old_code[k]), int(k)) for k in classes}
    return texts._replace(labels=np.where(earlier, old_code[texts.labels], texts.labels)), right


def trials(texts: DatedTexts, count: int = TRIALS, seed: int = SEED) -> Counter[str]:
    """For each kind, the classes `planted` and `found`. Advice that the corpus gets as it is is not `false`."""
    rng = np.random.default_rng(seed)
    as_it_is = advice(texts)
    tally = Counter({"as it is": len(as_it_is)})
    for kind in ["rename", *CYCLES, "control"] * count:
        changed, right = planted(texts, kind, rng)
        given = advice(changed) - as_it_is
        tally[f"{kind} planted"] += len(right)
        tally[f"{kind} found"] += len(given & right)
        tally[f"{kind} false"] += len(given - right)
    return tally


if __name__ == "__main__":
    for judges in ([], ["local"]):
        tallies = {name: trials(texts_of(name, data_folder(), judges)) for name in CORPORA}
        print(f"Judges: {judges}", pd.DataFrame(tallies).drop(["control planted", "control found"]), sep="\n")
