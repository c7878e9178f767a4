"""The strict and defensible leaderboard."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import combinations
from typing import cast

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.errors import InputError
from casekit.evidence.evidence import BlindSets, Evidence
from casekit.evidence.notes import about_answers, edited_sample
from casekit.evidence.panel import Panel
from casekit.evidence.predictions import Models, read_predictions, skipped_predictions
from casekit.evidence.prerequisites import one_label_a_row
from casekit.evidence.workspace import File, Workspace
from casekit.judges.protocol import Judge, judges_of
from casekit.result import Result, Summary
from casekit.shell import hint
from casekit.stats.intervals import Rate, weighted_shares, wilson
from casekit.stats.sets import at, sizes
from casekit.tables.names import fold_header
from casekit.training.scores import Difference, Scores, difference, f1_bounds, mean_of, scores_of
from casekit.training.sentences import leaderboard_summary
from casekit.training.tallies import Predictions, Tally, tally

_MOST_GROUPS = 50
MOST_COMPARED = 10


@dataclass(frozen=True)
class ClassScore:
    """A classifier's scores on one class."""

    name: str
    """The class."""
    rows: int
    """The predicted rows with that label."""
    f1: Rate
    """Its F1."""
    accuracy: Rate
    """The share of them that are predicted so: its recall."""
    defensible_accuracy: Rate
    """The share whose prediction is that or another acceptable class."""


@dataclass(frozen=True)
class ModelScores(Scores):
    """One classifier's scores, pooled and then in parts."""

    missing: int
    """The rows without a prediction."""
    off_list: int
    """The predictions that name no class."""
    never_asked: int
    """The predicted rows that judges were not asked about at random, which only the strict scores use."""
    not_shown: int
    """The predictions that judges were not shown with their row, and so are scored strictly."""
    also_judge: str | None
    """The judge that is the same model, if any."""
    single_label_accuracy: Rate
    """Strict accuracy on the judged rows that fit one class."""
    multi_label_accuracy: Rate
    """Strict accuracy on those that fit several."""
    groups: list[Scores]
    """The scores in each of the 50 largest groups (fewer past 200 classes). Empty with only one."""
    group_mean: Scores | None
    """Their mean, in which each group counts alike."""
    without: list[Scores]
    """The scores with each group left out in turn."""
    classes: list[ClassScore]
    """The scores on each class."""


@dataclass(frozen=True, repr=False)
class Leaderboard(Result):
    """Classifiers' scores, strict and defensible."""

    models: list[ModelScores]
    """Each classifier, by `macro_f1`, the best first."""
    majority: Scores
    """The baseline that always names the commonest label of the predicted rows, scored on those."""
    differences: list[Difference]
    """Between pairs of the 10 best models."""
    ok: bool
    """False if a judge failed its floors, rows are left to judge, or the panel's sample needs renewing."""
    notes: list[str] = field(default_factory=list)

    def summary(self) -> Summary:
        return leaderboard_summary(self)


def scored(sets: BlindSets, labels: np.ndarray, predicted: np.ndarray) -> Predictions:
    """A row whose judges all failed has an empty set, so it is scored strictly."""
    defensible = (predicted == labels) | (at(sets.consensus, predicted) > 0)
    weight = sets.sampling_weight * sets.asked * sets.representative
    return Predictions(labels, predicted, defensible, weight, sets.sampled, sets.heaviest)


def score(workspace: Workspace, judges: Sequence[str], predictions: Sequence[File], seed: int) -> Leaderboard:
    one_label_a_row(workspace.corpus, "score")
    evidence = workspace.evidence(judges)
    models = read_predictions(workspace, predictions)
    board = leaderboard(evidence, models, seed)
    return replace(board, notes=leaderboard_notes(evidence, models, board))


def leaderboard(evidence: Evidence, models: Models, seed: int) -> Leaderboard:
    if not models.predicted:
        raise InputError(
            "There are no predictions to score. List their columns under `predictions` in corpus.yaml, "
            f"give --predictions FILE, or run {hint('transfer')}."
        )
    corpus = evidence.corpus
    labels = corpus.labels.code
    each = {name: scored(evidence.answered_sets, labels, predicted) for name, predicted in models.predicted.items()}
    width = models.width(len(corpus.rubric.classes))
    results = [_model(evidence, name, model, width, seed) for name, model in each.items()]
    results.sort(key=lambda result: -(result.macro_f1 or 0))

    rows = np.flatnonzero(np.any([model.predicted >= 0 for model in each.values()], axis=0))
    commonest = int(np.bincount(labels[rows]).argmax())
    [floor] = tally([scored(evidence.answered_sets, labels, np.full(len(labels), commonest))], rows, width, seed)
    differences = []
    for a, b in combinations([result.name for result in results[:MOST_COMPARED]], 2):
        if len(both := np.flatnonzero((each[a].predicted >= 0) & (each[b].predicted >= 0))):
            first, second = tally([each[a], each[b]], both, width, seed)
            differences.append(difference(a, b, first, second))

    majority = scores_of(f"always {corpus.rubric.names[commonest]}", floor)
    return Leaderboard(results, majority, differences, evidence.panel.ok)


def group_rows(corpus: Corpus, rows: np.ndarray, most: int = _MOST_GROUPS) -> dict[str, np.ndarray]:
    """The positions among `rows` of each of the largest groups, in order of name."""
    codes, names = corpus.facet("group")
    counts = np.bincount(codes[rows])
    largest = np.sort(np.argsort(-counts, kind="stable")[:most])
    return {names[g]: rows[codes[rows] == g] for g in largest if counts[g]}


def most_groups(width: int) -> int:
    """Fewer with many classes: each group is resampled over all of them."""
    return int(np.clip(10_000 // width, 10, _MOST_GROUPS))


def _model(evidence: Evidence, name: str, model: Predictions, width: int, seed: int) -> ModelScores:
    corpus = evidence.corpus
    sets = evidence.answered_sets
    class_count = len(corpus.rubric.classes)
    rows = np.flatnonzero(model.predicted >= 0)
    [pooled] = tally([model], rows, width, seed)
    members = group_rows(corpus, rows, most_groups(width))
    groups: dict[str, Tally] = {}
    without = []
    if len(members) > 1:
        groups = {g: tally([model], part, width, seed + i + 1)[0] for i, (g, part) in enumerate(members.items())}
        rest = rows[~np.isin(rows, np.concatenate(list(members.values())), kind="table")]
        total = reduce(Tally.plus, [*groups.values(), *(tally([model], rest, width, seed) if len(rest) else [])])
        without = [scores_of(g, total.plus(part, -1)) for g, part in groups.items()]

    correct = (model.predicted == model.labels)[rows]
    y = model.labels[rows]
    size = np.minimum(sizes(sets.consensus)[rows], 2)
    by_size = _shares(correct, sets.weight[rows] * sets.representative, size, 3, sets.heaviest)
    strict = _shares(correct, np.ones(len(rows)), y, class_count)
    lenient = _shares(model.defensible[rows], model.weight[rows], y, class_count, sets.heaviest)
    f1 = pooled.f1()
    f1_low, f1_high = f1_bounds(pooled)
    classes = [
        ClassScore(label, int(pooled.recorded[0, k]), Rate.of(f1[0, k], f1_low[k], f1_high[k]), strict[k], lenient[k])
        for k, label in enumerate(corpus.rubric.names)
        if np.isfinite(f1[0, k])
    ]
    return ModelScores(
        **vars(scores_of(name, pooled)),
        missing=len(model.labels) - len(rows),
        off_list=int((model.predicted >= class_count).sum()),
        never_asked=int((model.weight[rows] == 0).sum()),
        not_shown=int((sets.unseen(model.predicted) & (model.weight > 0)).sum()),
        also_judge=also_judge(evidence.panel, name),
        single_label_accuracy=by_size[1],
        multi_label_accuracy=by_size[2],
        groups=[scores_of(g, part) for g, part in groups.items()],
        group_mean=mean_of("group mean", list(groups.values())) if groups else None,
        without=without,
        classes=classes,
    )


def also_judge(panel: Panel, model: str) -> str | None:
    """The voting judge with this model's name, column or vendor's model name, if there is one."""

    def core(name: str) -> str:
        return fold_header(re.split("[:/]", name.partition(",")[0])[-1])

    learners = cast(list[Judge], panel.corpus.config.learners)
    spellings = {
        core(model),
        *(core(name) for learner in learners if core(learner.name) == core(model) for name in learner.aliases),
    }
    voters = {judge.name for judge in panel.certification.heard}
    for judge in judges_of(panel.corpus):
        if judge.name in voters and spellings & set(map(core, judge.aliases)):
            return judge.name
    return None


def _shares(hit: np.ndarray, weight: np.ndarray, domain: np.ndarray, domains: int, heaviest: float = 1.0) -> list[Rate]:
    share, rows = weighted_shares(hit, weight, domain, domains, heaviest)
    return [Rate.of(*values) for values in zip(share, *wilson(share, rows), strict=True)]


def leaderboard_notes(evidence: Evidence, models: Models, board: Leaderboard) -> list[str]:
    notes = about_answers(evidence) + skipped_predictions(models)
    if not evidence.answered_sets.representative:
        notes.append(edited_sample())
    notes += [flattered(model.name, model.also_judge) for model in board.models if model.also_judge]
    notes += [
        f"{model.not_shown:,} of {model.name}'s predictions are classes that judges were not shown, so nobody knows "
        "whether they fit. They are scored strictly, and its defensible accuracy is a lower bound."
        for model in board.models
        if model.not_shown
    ]
    if len({model.rows for model in board.models}) > 1:
        notes.append("The models predicted different rows. Compare them by the paired differences.")
    if len(board.models) > MOST_COMPARED:
        notes.append(f"Paired differences cover the best {MOST_COMPARED} models.")
    most = most_groups(models.width(len(evidence.corpus.rubric.classes)))
    if len(evidence.corpus.facet("group")[1]) > most:
        notes.append(f"Scores by group, and their mean, cover the {most} largest groups.")
    return notes


def flattered(model: str, judge: str) -> str:
    return f"{model} is also the judge {judge}, which flatters its defensible accuracy."
