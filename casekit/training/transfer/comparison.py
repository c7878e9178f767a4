"""Scoring the predictions of a transfer experiment against each other."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from casekit.evidence.evidence import Evidence
from casekit.training.leaderboard import group_rows, scored
from casekit.training.scores import Difference, Scores, difference, scores_of
from casekit.training.tallies import METRICS, Predictions, tally
from casekit.training.transfer.protocols import distances


class RunKey(NamedTuple):
    """Which predictions these are. Only a row of the matrix has a group that it was `trained_on`."""

    learner: str
    protocol: str
    targets: str = "raw"
    trained_on: str = ""


Runs = dict[RunKey, list[np.ndarray]]


@dataclass(frozen=True)
class Arm:
    """One learner, protocol and kind of target."""

    name: str
    """Its name, also in `score`."""
    learner: str
    """The learner."""
    protocol: str
    """The protocol."""
    targets: str
    """The kind of target."""
    scores: list[Scores]
    """Pooled (`all`) and then by group, for the first seed."""
    against_raw: list[Difference]
    """Its scores minus those from training on the recorded labels, paired, in the same order."""
    against_random: Difference | None
    """For `relabel`, its pooled scores minus those of the `random` control."""
    over_seeds: dict[str, tuple[float, float]]
    """Each pooled score as `[mean, standard deviation]`, if there were several seeds."""


@dataclass(frozen=True)
class Matrix:
    """One learner, trained on each group and tested on each."""

    learner: str
    """The learner."""
    macro_f1: dict[str, dict[str, float | None]]
    """By training group, then test group."""
    rho: dict[str, float | None]
    """Spearman's rho of the cross-group cells with the groups' distance in `vocabulary`, `class mix` and `length`."""


class Comparer:
    """`runs` has the predictions for each seed."""

    def __init__(self, evidence: Evidence, coarse: np.ndarray, seed: int, runs: Runs) -> None:
        self._corpus = evidence.corpus
        self._seed = seed
        self._runs = {key: seeds for key, seeds in runs.items() if (seeds[0] >= 0).any()}
        self._labels = coarse[self._corpus.labels.code]
        self._sets = evidence.answered_sets.coarsened(coarse)
        self._width = int(coarse.max()) + 2

    def arms(self) -> list[Arm]:
        arms = []
        for run, seeds in self._runs.items():
            if run.trained_on:
                continue
            learner, protocol, kind, _ = run
            rows = np.flatnonzero(seeds[0] >= 0)
            groups = group_rows(self._corpus, rows)
            parts = [("all", rows), *(groups.items() if len(groups) > 1 else [])]
            pooled = [self._scores("all", predicted, np.flatnonzero(predicted >= 0)) for predicted in seeds]
            values = {key: [getattr(scores, key) for scores in pooled] for key in METRICS[:3]}
            base = run._replace(targets="raw")
            control = run._replace(targets="random")
            arms.append(
                Arm(
                    name=f"{learner}, {protocol}" + ("" if kind == "raw" else f", {kind}"),
                    learner=learner,
                    protocol=protocol,
                    targets=kind,
                    scores=[pooled[0], *(self._scores(name, seeds[0], members) for name, members in parts[1:])],
                    against_raw=[self._pair(kind, "raw", run, base, *part) for part in parts if kind != "raw"],
                    against_random=self._pair(kind, "random", run, control, "all", rows)
                    if kind == "relabel" and control in self._runs
                    else None,
                    over_seeds={
                        key: (float(np.mean(each)), float(np.std(each, ddof=1)))
                        for key, each in values.items()
                        if len(each) > 1 and None not in each
                    },
                )
            )
        return arms

    def gaps(self) -> list[Difference]:
        gaps = []
        for inside in self._runs:
            across = RunKey(inside.learner, "cross-group")
            if inside == RunKey(inside.learner, "in-group") and across in self._runs:
                rows = np.flatnonzero((self._runs[inside][0] >= 0) & (self._runs[across][0] >= 0))
                gaps += (
                    [self._pair("in-group", "cross-group", inside, across, inside.learner, rows)] if len(rows) else []
                )
        return gaps

    def matrices(self) -> list[Matrix]:
        cells: dict[str, dict[str, dict[str, float | None]]] = {}
        for key, (predicted, *_) in self._runs.items():
            if key.trained_on:
                groups = group_rows(self._corpus, np.flatnonzero(predicted >= 0))
                row = {name: self._scores(name, predicted, rows).macro_f1 for name, rows in groups.items()}
                cells.setdefault(key.learner, {})[key.trained_on] = row
        if not cells:
            return []
        corpus = self._corpus
        codes, every = corpus.facet("group")
        names = sorted({name for table in cells.values() for source, row in table.items() for name in (source, *row)})
        shuffled = np.argsort(corpus.label_keys)
        members = [shuffled[codes[shuffled] == every.index(name)][:20_000] for name in names]
        apart = distances(
            [corpus.rows["text"].iloc[rows] for rows in members], [self._labels[rows] for rows in members], self._width
        )
        matrices = []
        for learner, table in cells.items():
            cross = [
                (names.index(a), names.index(b), f1) for a, row in table.items() for b, f1 in row.items() if a != b
            ]
            scores = [f1 for _, _, f1 in cross]
            rho: dict[str, float | None] = {}
            for name, distance in apart.items():
                gaps = [distance[a, b].round(12) for a, b, _ in cross]
                rho[name] = (
                    float(spearmanr(gaps, scores).statistic) if min(len(set(gaps)), len(set(scores))) > 2 else None
                )
            matrices.append(Matrix(learner, table, rho))
        return matrices

    def _scored(self, predicted: np.ndarray) -> Predictions:
        return scored(self._sets, self._labels, predicted)

    def _scores(self, name: str, predicted: np.ndarray, rows: np.ndarray) -> Scores:
        [sums] = tally([self._scored(predicted)], rows, self._width, self._seed)
        return scores_of(name, sums)

    def _pair(self, a: str, b: str, key_a: RunKey, key_b: RunKey, name: str, rows: np.ndarray) -> Difference:
        first, second = tally(
            [self._scored(self._runs[key][0]) for key in (key_a, key_b)], rows, self._width, self._seed
        )
        return difference(a, b, first, second, name)
