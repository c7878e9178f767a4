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
GROUPED = {"classes": CLASSES, "judges": JUDGE, "columns": {"id": "id", "group": "city", "native": "native"}}


def corpus(rows=300, seed=0, yard=0.0, trees_in=(), flips=0.0):
    """`truth` holds the acceptable set. Yard waste fits two classes; the cities `trees_in` file it under Trees."""
    rng, found = np.random.default_rng(seed), []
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
        found.append((f"r{i}", city, text, label, native, truth, flipped))
    return pd.DataFrame(found, columns=["id", "city", "text", "label", "native", "truth", "flipped"])
