"""Coverage and error of the sampled rate: python -m benchmarks.product.sampling DATA"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import casekit
from benchmarks.common import RECORDED, VENDORS, data_folder, honolulu, nlupp, plant
from casekit.analysis.intervals import wilson
from casekit.review.sheet_reader import item_names
from casekit.sampling.estimator import Sample, draw_probabilities, estimate_shares

SEEDS, SIZE = 500, 150


def summary(runs: list[tuple[float, float, float]], hit: np.ndarray) -> dict[str, float]:
    """Estimates and their bounds, beside plain random samples of SIZE rows drawn without replacement."""
    rate, low, high = np.array(runs).T
    truth, rows = hit.mean(), len(hit)
    plain = np.random.default_rng(0).hypergeometric(hit.sum(), rows - hit.sum(), SIZE, 20_000) / SIZE
    plain_low, plain_high = wilson(plain, np.array(SIZE))
    return {
        "truth": truth,
        "coverage": np.mean((low <= truth + 1e-12) & (truth - 1e-12 <= high)),
        "plain MSE / MSE": truth * (1 - truth) / SIZE * (rows - SIZE) / (rows - 1) / np.mean((rate - truth) ** 2),
        "width": np.mean(high - low),
        "Wilson width": np.mean(plain_high - plain_low),
        "Wald coverage": np.mean(np.abs(plain - truth) <= 1.96 * np.sqrt(plain * (1 - plain) / SIZE)),
    }


def through_the_product(study: casekit.Study) -> tuple[dict[str, float], np.ndarray]:
    study.judge()
    hit = (study.rows(judges=VENDORS)["verdict"] == "unsupported").to_numpy()
    rates = (study.judge(sample=SIZE, seed=seed).unsupported for seed in range(SEEDS))
    return summary([(rate.rate, rate.low, rate.high) for rate in rates], hit), hit


def simulated(hit: np.ndarray, guess: np.ndarray | None) -> dict[str, float]:
    """The same draw and estimator with a given screen or, for None, fresh noise at each seed."""
    rng, runs = np.random.default_rng(0), []
    for _ in range(SEEDS):
        screen = rng.random(len(hit)) if guess is None else guess
        probability = draw_probabilities(screen, SIZE)
        sample = Sample(rng.random(len(hit)) < probability, probability, screen)
        runs.append(np.ravel(estimate_shares(hit, sample, np.zeros(len(hit), int), 1)))
    return summary(runs, hit)


def reviewed(data: Path, folder: Path, seeds: int = SEEDS) -> dict[str, float]:
    """NLU++ with 15% of labels swapped. Its human sets stand in for a reviewer."""
    frame, classes = nlupp(data)
    frame, wrong = plant(frame.drop_duplicates("text"), 0.15)
    study = casekit.from_frame(frame, folder, classes=classes)
    study.judge()
    truth = pd.Series(frame["human"].str.join("|").array, item_names(study.corpus.source_keys))
    store, unreviewed = folder / ".casekit/store.sqlite", folder / "unreviewed.sqlite"
    shutil.copy(store, unreviewed)
    runs = []
    for seed in range(seeds):
        shutil.copy(unreviewed, store)
        study.review_out(path := folder / f"sheet-{seed}.csv", rows=SIZE, seed=seed)
        sheet = pd.read_csv(path, dtype=str)
        sheet.assign(**{"class 1": sheet["item"].map(truth)}).to_csv(path)
        study.review_in(path, reviewer="stand-in")
        rate = study.headline().human.corrected
        runs.append((rate.rate, rate.low, rate.high))
    return summary(runs, wrong)


if __name__ == "__main__":
    data, rng = data_folder(), np.random.default_rng(0)
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        screened, hit = through_the_product(honolulu(data, Path(first), ["local", *RECORDED]))
        chance = rng.beta(0.02, 1.98, 20_000)
        results = {
            "Honolulu, local screen": screened,
            "Honolulu, noise for a screen": simulated(hit, None),
            "simulated 1% rate": simulated(rare := rng.random(len(chance)) < chance, chance),
            "simulated 1% rate, noise": simulated(rare, None),
            "NLU++, reviewed": reviewed(data, Path(second)),
        }
    print(pd.DataFrame(results).T.round(3).to_string())
