"""Model-written corpora in which the truth is known."""

import numpy as np
import pandas as pd

TOPICS = {
    "Waste": ["garbage", "trash", "recycling", "litter", "dumpster", "rubbish"],
    "Trees": ["oak", "maple", "pruning", "stump", "trunk", "willow"],
    "Roads": ["pothole", "asphalt", "pavement", "sidewalk", "repave", "crack"],
    "Water": ["sewer", "hydrant", "flooding", "drain", "leak", "pipe"],
    "Noise": ["loud", "music", "party", "siren", "drums", "shouting"],
}
CLASSES = list(TOPICS)
YARD = ["clippings", "leaves", "bagged", "brush", "twigs", "mulch"]
JUDGE = [{"name": "truth", "column": "truth"}]
PLAIN = {"classes": CLASSES, "judges": JUDGE}
GROUPED = {"classes": CLASSES, "judges": JUDGE, "columns": {"id": "id", "group": "city", "native": "native"}}
CATCH_ALL = {"columns": {"id": "id"}, "exclude": ["Other"], "judges": JUDGE}
PARENTS = {"Waste": "Green", "Trees": "Green", "Roads": "Works", "Water": "Works", "Noise": "Police"}


def corpus(rows=300, seed=0, yard=0.0, trees_in=(), flips=0.0):
    """`truth` holds the acceptable set. Yard waste fits two classes; the cities `trees_in` file it under Trees."""
    rng = np.random.default_rng(seed)
    records = []
    for i in range(rows):
        city, label = "ABC"[i % 3], CLASSES[rng.integers(len(CLASSES))]
        words, truth, native = TOPICS[label], label, f"{label} {rng.integers(2)}"
        if rng.random() < yard:
            words, truth, native = YARD, "Waste|Trees", "Yard"
            label = "Trees" if city in trees_in else "Waste"
        flipped = rng.random() < flips
        if flipped:
            label = str(rng.choice([name for name in CLASSES if name not in truth]))
            native = f"{label} {rng.integers(2)}"
        text = f"{' '.join(rng.choice(words, 4, replace=False))} at number {i}"
        records.append((f"r{i}", city, text, label, native, truth, flipped))
    return pd.DataFrame(records, columns=["id", "city", "text", "label", "native", "truth", "flipped"])


def with_catch_all(hidden=None):
    """Every tenth row is filed under Other, and so is all of the `hidden` class."""
    frame = corpus(500)
    return frame.assign(label=frame["label"].mask((frame.index % 10 == 0) | (frame["label"] == hidden), "Other"))


def month(number, flips=0.05, rows=400, seed=0):
    """The export of that month of 2026, with ids and texts that no other month has."""
    frame = corpus(rows, seed=100 * seed + number, flips=flips)
    return frame.assign(
        id=f"{number}-" + frame["id"], text=frame["text"] + f" in {number}", date=f"2026-{number:02}-20 23:30-05:00"
    )


def several(rows=300, seed=0, wrong=0.1):
    """Each text has two topics. Some rows have a third label, and some lack their second."""
    rng = np.random.default_rng(seed)
    records = []
    for i in range(rows):
        first, second, third = map(str, rng.permutation(CLASSES)[:3])
        text = f"{rng.choice(TOPICS[first])} and {rng.choice(TOPICS[second])} at number {i}"
        fate = rng.choice(["right", "extra", "missing"], p=[0.9 - wrong, wrong, 0.1])
        labels = {"right": [first, second], "extra": [first, second, third], "missing": [first]}[fate]
        records.append((f"r{i}", text, labels, f"{first}|{second}", fate))
    return pd.DataFrame(records, columns=["id", "text", "label", "truth", "fate"])
