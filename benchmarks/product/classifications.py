"""Polish job advertisements in 2,905 occupations: python -m benchmarks.product.classifications DATA

Scores are kept in benchmarks/product/out, so a second run is quick. Needs the `bench` extra.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold, cross_val_predict

import casekit
from benchmarks.common import data_folder
from casekit.judges.hosted.settings import RECOMMENDED

OUT = Path(__file__).parent / "out" / "job-ads"
PLANTED = 0.1
SEEDS = 3


def job_ads(data: Path) -> pd.DataFrame:
    """Those whose code is in the classification."""
    ads = casekit.read_table(data / "classifications/job-ads.csv", ["text", "label"])
    codes = casekit.read_table(data / "classifications/kzis.tsv")["code"].drop_duplicates(keep=False)
    return ads[ads["label"].isin(codes)].reset_index(drop=True)


def study_of(ads: pd.DataFrame, data: Path, folder: Path = OUT, **settings: Any) -> casekit.Study:
    folder.mkdir(parents=True, exist_ok=True)
    return casekit.from_frame(ads, folder, rubric=str(data / "classifications/kzis.tsv"), strip=False, **settings)


def ranks_of_hidden_labels(study: casekit.Study) -> np.ndarray:
    """For each row, how many classes the model of the others' labels puts before its own."""
    codes = study.corpus.labels.code
    blocks = study._workspace.evidence().proxy_model.class_model.of_rows(np.arange(len(codes)))
    probabilities = np.vstack([scores for _, scores in blocks])
    return (probabilities > probabilities[np.arange(len(codes)), codes, None]).sum(axis=1)


def with_planted(ads: pd.DataFrame, within: bool | None, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A tenth of the rows get another row's code: from their own major group, from another, or with None from any."""
    rng = np.random.default_rng(seed)
    codes = ads["label"].to_numpy()
    major = ads["label"].str[0].to_numpy()
    planted = codes.copy()
    for row in np.flatnonzero(rng.random(len(ads)) < PLANTED):
        is_eligible = within is None or (major == major[row]) == within
        others = codes[is_eligible & (codes != codes[row])]
        planted[row] = rng.choice(others) if len(others) else codes[row]
    return ads.assign(label=planted), planted != codes


def cleanlab_doubt(labels: pd.Series, vectors: np.ndarray) -> list[np.ndarray]:
    """By both of its usual scores, on the local judge's own embeddings. Most classes are too small to stratify."""
    from cleanlab.rank import get_label_quality_scores

    codes = pd.factorize(labels, sort=True)[0]
    folds = KFold(5, shuffle=True, random_state=0)
    inclusion_probabilities = cross_val_predict(
        LogisticRegression(C=16), vectors, codes, cv=folds, method="predict_proba"
    )
    methods = ("self_confidence", "normalized_margin")
    return [-get_label_quality_scores(codes, inclusion_probabilities, method=method) for method in methods]


if __name__ == "__main__":
    data = data_folder()
    ads = job_ads(data)
    study = study_of(ads, data)
    run = study.judge()
    print(f"{run.rows:,} ads: {run.probably_wrong} to check first, and {run.doubtful} more.")
    for name, judges in {"with the local judge": ["local"], "without": []}.items():
        ranks = ranks_of_hidden_labels(study_of(ads, data, judges=judges))
        print(
            f"The hidden code is among the first 1, 16 and 20, {name}:",
            *(f"{(ranks < k).mean():.1%}" for k in (1, 16, 20)),
        )
    for shortlist in (20, False):
        plan = study_of(ads, data, judges=["local", *RECOMMENDED], shortlist=shortlist).plan(sample=1000)
        print(f"shortlist: {shortlist}: {plan.calls:,} calls for ${plan.cost:.2f}", flush=True)

    vectors = study._workspace.evidence().proxy_model.proxy.embeddings.astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for name, within in {"across major groups": False, "within a major group": True}.items():
        figures = []
        for seed in range(SEEDS):
            planted, wrong = with_planted(ads, within, seed)
            rows = study_of(planted, data).rows()
            doubts = [rows["p_wrong"], *cleanlab_doubt(planted["label"], vectors)]
            flagged = (rows["verdict"] == "unsupported").to_numpy()
            figures.append(
                [
                    *(average_precision_score(wrong, p_wrong) for p_wrong in doubts),
                    wrong[flagged].mean(),
                    flagged[wrong].mean(),
                ]
            )
        print(
            "Planted {}: average precision {:.2f}; cleanlab {:.2f} and {:.2f}. {:.0%} of flags are planted errors, and "
            "they are {:.0%} of those.".format(name, *np.mean(figures, axis=0))
        )
