"""Ranking 10,000 rows by the user's own arrays, beside cleanlab's Datalab: python -m benchmarks.product.own_model DATA

Texts are Honolulu's, each made distinct; the arrays and labels are simulated. Needs `cleanlab[datalab]`.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import softmax

import casekit
from benchmarks.common import data_folder, timed

ROWS = 10_000
CLASSES = 20
DIMENSIONS = 384
LOADING = "import numpy, pandas; rows = pandas.read_parquet('rows.parquet'); x, p = map(numpy.load, ['x.npy', 'p.npy'])"
TOOLS = {
    "casekit": "import casekit; casekit.from_frame(rows, judges=[], embeddings=x, pred_probs=p).rows()",
    "Datalab": "from cleanlab import Datalab; Datalab(rows, label_name='label').find_issues(features=x, pred_probs=p)",
}

if __name__ == "__main__":
    texts = casekit.read_table(data_folder() / "honolulu/requests.csv", ["text"])["text"].tolist()
    rng = np.random.default_rng(0)
    truth = rng.integers(CLASSES, size=ROWS)
    centres = rng.normal(size=(CLASSES, DIMENSIONS))
    x = (centres[truth] + 6 * rng.normal(size=(ROWS, DIMENSIONS))).astype(np.float32)
    labels = np.where(rng.random(ROWS) < 0.1, rng.integers(CLASSES, size=ROWS), truth)
    with TemporaryDirectory() as scratch:
        rows = {"text": [f"{texts[i % len(texts)]} Ref {i}" for i in range(ROWS)], "label": labels}
        pd.DataFrame(rows).to_parquet(Path(scratch, "rows.parquet"))
        np.save(Path(scratch, "x.npy"), x)
        np.save(Path(scratch, "p.npy"), softmax(x @ centres.T / 36, axis=1))
        for name, code in [*TOOLS.items()] * 2:
            print(
                "{}: {:.1f} s, {:.2f} GB".format(
                    name, *timed([sys.executable, "-c", f"{LOADING}; {code}"], Path(scratch), [0])
                )
            )
