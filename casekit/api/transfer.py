"""Transfer experiments: train across groups on each kind of target, and compare."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from casekit.analysis.scores import Difference
from casekit.api.comparison import Arm, Comparer, Matrix
from casekit.api.panel import Panel
from casekit.api.predictions import save_predictions
from casekit.api.score import EDITED_SAMPLE, also_judge
from casekit.corpus.config import Hosted, Local, Split
from casekit.corpus.corpus import Corpus
from casekit.corpus.rubric import Rubric
from casekit.corpus.yamlfile import read_yaml, validate
from casekit.errors import InputError, listed
from casekit.runs.buying import Spending, approve, buy, unfinished
from casekit.runs.inference import Inference
from casekit.runs.jobs import Job
from casekit.runs.splits import frozen_split
from casekit.runs.store import Store
from casekit.training.encoder import Encoder
from casekit.training.experiment import TARGETS, Experiment
from casekit.training.learners import Learner, find_learner
from casekit.training.llm import Llm
from casekit.training.protocols import MOST_GROUPS, Fold, Folds
from casekit.training.tfidf import Tfidf
from casekit.training.trainer import Trainer


@dataclass(frozen=True)
class FoldSize:
    protocol: str
    group: str
    train: int
    test: int
    duplicates: int


@dataclass(frozen=True)
class Transfer:
    """`gaps` is each learner's in-group score minus its cross-group score, on the same rows."""

    arms: list[Arm]
    gaps: list[Difference]
    matrices: list[Matrix]
    folds: list[FoldSize]
    saved: list[str]
    notes: list[str]
    ok: bool


@dataclass(frozen=True)
class _Task:
    learner: str
    fold: Fold
    kind: str
    seed: int


def transfer(panel: Panel, experiment: Experiment, spending: Spending) -> Transfer:
    corpus, store, notes = panel.corpus, panel.store, panel.notes
    rubric, coarse = _taxonomy(corpus.rubric, experiment.mapping)
    folds = Folds(corpus, *_split(corpus, store), experiment.cap, experiment.keep_duplicates)
    votes = panel.human if panel.local_only else panel.final
    fill = None
    if experiment.fill or (panel.local_only and (experiment.targets or not panel.problem)):
        fill = (corpus.config.of_kind(Local) or [Local(name="local", local=corpus.rubric.local)])[0]
    kinds = _kinds(experiment, bool(fill) or votes.judged[folds.train].any(), notes)

    with closing(Inference(store.folder)) as inference:
        hosted = corpus.config.learners + corpus.config.of_kind(Hosted)
        learners = {
            name: find_learner(name, experiment, rubric, hosted, inference, store) for name in experiment.learners
        }
        trainer = Trainer(corpus, store, inference, votes, fill, coarse)
        tasks = _tasks(experiment, folds, learners, kinds, notes)
        stops = _buy_replies(tasks, learners, trainer, spending)
        # By learner, protocol, kind of target and (in the matrix) training group; then by seed.
        runs: dict[tuple[str, str, str, str], dict[int, np.ndarray]] = defaultdict(dict)
        for task in tasks:
            source = task.fold.group if task.fold.protocol == "matrix" else ""
            key = task.learner, task.fold.protocol, task.kind, source
            predicted = runs[key].setdefault(task.seed, np.full(len(corpus), -1, dtype=np.int32))
            predicted[task.fold.test] = trainer.predict(learners[task.learner], task.fold, task.kind, task.seed)
            if (predicted[task.fold.test] < 0).any():
                stops.append(f"{task.learner} has no reply for some test rows. Run the command again.")
        saved = _save(experiment, folds, learners, kinds, trainer)

    comparer = Comparer(panel, coarse, experiment.seed, {key: list(by_seed.values()) for key, by_seed in runs.items()})
    arms = comparer.arms()
    if experiment.mapping:
        notes.append("These predictions are in a coarser taxonomy, so `score` and `graph` do not use them.")
    else:
        for arm in arms:
            save_predictions(corpus, store, arm.name, runs[arm.learner, arm.protocol, arm.targets, ""][experiment.seed])
    if not panel.representative:
        notes.append(EDITED_SAMPLE)
    if len(corpus.levels("group")[1]) > MOST_GROUPS:
        notes.append(f"Folds are made for the {MOST_GROUPS} largest groups; the others only supply training rows.")
    if kinds != ["raw"]:
        notes += _target_notes(panel, votes.judged[folds.train], fill)
    for name in learners:
        if judge := also_judge(panel, name):
            notes.append(f"{name} is also the judge {judge}, which flatters its defensible accuracy.")
    used = {(t.fold.protocol, t.fold.group): t.fold for t in tasks if t.seed == experiment.seed and len(t.fold.train)}
    sizes = [FoldSize(*key, len(fold.train), len(fold.test), fold.duplicates) for key, fold in used.items()]
    result = Transfer(
        arms, comparer.gaps(), comparer.matrices(), sizes, saved, [*dict.fromkeys(stops), *notes], not stops
    )
    store.put(
        "transfer", {"json": np.frombuffer(TypeAdapter(Transfer).dump_json(result), np.uint8), "of": _basis(panel)}
    )
    return result


def last_transfer(panel: Panel) -> Transfer | None:
    """The latest experiment, unless the rows or their sets have changed since."""
    stored = panel.store.get("transfer")
    if not stored or stored["of"] != _basis(panel):
        return None
    try:
        return TypeAdapter(Transfer).validate_json(stored["json"].tobytes())
    except ValidationError:  # a summary only: running `transfer` again rebuilds it from the stored folds
        return None


def _basis(panel: Panel) -> str:
    sets = panel.final.consensus @ np.arange(1, panel.classes + 1) ** 2
    return f"{panel.corpus.fingerprint} {panel.corpus.rubric.names} {int(panel.corpus.text_keys @ sets)}"


def _taxonomy(rubric: Rubric, mapping: Path | str | None) -> tuple[Rubric, np.ndarray]:
    """The rubric to train on, and each original class's position in it."""
    if not mapping:
        return rubric, np.arange(len(rubric.classes))
    pairs = read_yaml(Path(mapping))
    if not isinstance(pairs, dict) or not all(isinstance(new, str) for new in pairs.values()):
        raise InputError(f"{mapping}: expected lines of the form `class: coarser class`.")
    if strangers := [old for old in pairs if rubric.find(old) < 0]:
        raise InputError(f"{mapping}: not in the rubric: {rubric.explain(strangers)}.")
    renamed = {rubric.find(old): new for old, new in pairs.items()}
    new_names = [renamed.get(k, name) for k, name in enumerate(rubric.names)]
    merged = validate(Rubric, rubric.merged(new_names), str(mapping))
    return merged, np.array([merged.find(name) for name in new_names])


def _split(corpus: Corpus, store: Store) -> tuple[np.ndarray, np.ndarray]:
    if "split" not in corpus.rows:
        test = frozen_split(corpus, store, Split())
        return ~test, test
    split = corpus.rows["split"].str.lower()
    train, test = (split.isin([word, word + "ing"]).to_numpy() for word in ("train", "test"))
    if not test.any():
        raise InputError(f"No row has the split `test`; the split column holds {listed(split.unique(), 8)}.")
    return train, test


def _kinds(experiment: Experiment, judged: bool, notes: list[str]) -> list[str]:
    if judged:
        return [kind for kind in TARGETS if kind == "raw" or kind in (experiment.targets or TARGETS)]
    problem = "No training row has a judged set. Run `casekit judge`, or add --fill local, to compare targets."
    if set(experiment.targets) - {"raw"}:
        raise InputError(problem)
    notes += [] if experiment.targets else [problem]
    return ["raw"]


def _tasks(
    experiment: Experiment, folds: Folds, learners: dict[str, Learner], kinds: list[str], notes: list[str]
) -> list[_Task]:
    everything = Fold("zero-shot", "all", np.zeros(0, dtype=np.int64), np.flatnonzero(folds.test), 0)
    tasks = [_Task(name, everything, "raw", experiment.seed) for name, one in learners.items() if not one.learns]
    trained = {name: one for name, one in learners.items() if one.learns}
    lacking = []
    for protocol in (experiment.protocols or ("in-group", "cross-group")) if trained else ():
        before = len(tasks)
        for seed in range(experiment.seed, experiment.seed + experiment.seeds):
            for fold in folds.of(protocol, seed):
                for name, learner in trained.items():
                    own = ["raw"] if protocol == "matrix" or isinstance(learner, Llm) else kinds
                    tasks += [_Task(name, fold, kind, seed) for kind in own]
        if len(tasks) == before:
            need = "training rows in another group" if protocol == "cross-group" else "training rows of its own"
            lacking.append(f"No {protocol} result: no group with test rows has {need}.")
    if not tasks:
        raise InputError(" ".join(lacking))
    notes += lacking
    return tasks


def _buy_replies(
    tasks: Sequence[_Task], learners: dict[str, Learner], trainer: Trainer, spending: Spending
) -> list[str]:
    """Buy what every LLM fold needs under one plan and one cap. Returns why any of it is missing."""
    jobs: dict[str, Job] = {}
    for task in tasks:
        if isinstance(learner := learners[task.learner], Llm):
            learner.fit(trainer.texts(task.fold.train), trainer.targets(task.fold, "raw", task.seed), task.seed)
            job = learner.job(trainer.texts(task.fold.test), spending)
            same = jobs.setdefault(learner.question.key, job)
            same.left, same.pending = same.left | job.left, same.pending | job.pending
    queue = list(jobs.values())
    bought = buy(queue, trainer.store, spending, approve(queue, spending))
    return unfinished(bought)


def _save(
    experiment: Experiment, folds: Folds, learners: dict[str, Learner], kinds: list[str], trainer: Trainer
) -> list[str]:
    saved = []
    for fold in folds.of("all", experiment.seed) if experiment.save else []:
        for name, learner in learners.items():
            for kind in experiment.targets or [kind for kind in kinds if kind != "random"]:
                if isinstance(learner, Tfidf | Encoder):
                    folder = Path(str(experiment.save)) / re.sub(r"[^\w.]+", "-", f"{name}-{kind}")
                    trainer.save(learner, fold, kind, experiment.seed, folder)
                    saved.append(str(folder))
    return saved


def _target_notes(panel: Panel, judged: np.ndarray, fill: Local | None) -> list[str]:
    notes = []
    if not fill and not judged.all():
        notes.append(
            f"{int(judged.sum()):,} of {len(judged):,} training rows have a set; --fill local covers the rest."
        )
    if not panel.problem and (judged.any() or panel.local_only):
        notes.append("The judges that made the targets also do the defensible scoring, which favours those targets.")
    return notes
