"""A made-up classification of 125 trades in three levels, and texts that each name one."""

import itertools

import numpy as np
import pandas as pd

MATERIALS = ["timber", "copper", "granite", "cotton", "rubber"]
GOODS = ["barrel", "ladder", "button", "kettle", "saddle"]
TASKS = ["polishing", "stacking", "weighing", "mending", "painting"]
TITLES = {
    f"{a + 1}{b + 1}{c + 1}": f"{MATERIALS[a]} {GOODS[b]} {TASKS[c]}"
    for a, b, c in itertools.product(range(5), repeat=3)
}
FILLER = ["wanted", "today", "shift", "good", "pay", "near", "town", "team", "start", "soon", "apply", "here"]


def codebook():
    """As a statistics office would print it: headings among the classes, and no column of parents."""
    majors = {str(a + 1): f"{material} trades" for a, material in enumerate(MATERIALS)}
    minors = {code[:2]: title.rpartition(" ")[0] for code, title in TITLES.items()}
    return pd.DataFrame(sorted((majors | minors | TITLES).items()), columns=["code", "title"])


def ads(rows=300, seed=0, wrong=0.1):
    """`truth` is the right code. A `wrong` share have any other as their label."""
    rng, codes = np.random.default_rng(seed), np.array(list(TITLES))
    truth = rng.integers(len(codes), size=rows)
    label = np.where(rng.random(rows) < wrong, (truth + rng.integers(1, len(codes), rows)) % len(codes), truth)
    texts = [f"{' '.join(rng.choice(FILLER, 4))}: {TITLES[code]}, ad {seed}.{i}" for i, code in enumerate(codes[truth])]
    ids = [f"A{seed}-{i}" for i in range(rows)]
    return pd.DataFrame({"id": ids, "text": texts, "label": codes[label], "truth": codes[truth]})


def honest(text, names):
    return [name for name in names if name.lstrip("0123456789 ") in text]
