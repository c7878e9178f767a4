"""How often a wrong label's line-up holds an acceptable class: python -m benchmarks.product.lineups DATA"""

import numpy as np
import pandas as pd
from scipy.stats import chisquare

from benchmarks.common import data_folder
from benchmarks.corpora import NAMES, Referenced, referenced
from benchmarks.product.first_run import OUT
from casekit.review.lineups import ALL_SHOWN_UP_TO, SIZE, LineUps


def figures(corpus: Referenced) -> dict[str, float]:
    study = corpus.study(OUT)
    study.judge()
    lineups = LineUps(study._workspace.evidence())
    frame = corpus.frame
    classes = set(study.corpus.rubric.names)
    shown = [lineups.of(label)[0] for label in range(len(frame))]
    mendable = [i for i in np.flatnonzero(corpus.wrong) if classes & set(frame["reference"][i])]
    places = [
        choices.index(label) for choices, label in zip(shown, frame["label"], strict=True) if len(choices) == SIZE
    ]
    first_copies = ~frame["text"][[len(choices) == SIZE for choices in shown]].duplicated().to_numpy()
    return {
        "wrong labels with a right class": len(mendable),
        "in the line-up": np.mean([bool(set(shown[i]) & set(frame["reference"][i])) for i in mendable]),
        "p of a uniform place": chisquare(np.bincount(np.array(places)[first_copies])).pvalue,
    }


if __name__ == "__main__":
    corpora = [referenced(name, data_folder()) for name in NAMES]
    table = {corpus.name: figures(corpus) for corpus in corpora if corpus.frame["label"].nunique() > ALL_SHOWN_UP_TO}
    print(pd.DataFrame(table).round(3).to_string())
