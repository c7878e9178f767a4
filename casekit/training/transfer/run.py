"""Transfer experiments: train across groups on each kind of target, and compare."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from casekit.asking.sentences import stop_notes
from casekit.corpus.config import Split
from casekit.corpus.corpus import Corpus
from casekit.corpus.merging import merged_rubric
from casekit.corpus.rubric import Rubric
from casekit.corpus.yamlfile import read_yaml, validate
from casekit.errors import InputError, listed
from casekit.evidence.evidence import Evidence
from casekit.evidence.notes import about_answers, edited_sample
from casekit.evidence.prerequisites import one_label_a_row
from casekit.evidence.workspace import Workspace
from casekit.judges.hosted.buying import approve, buy
from casekit.judges.hosted.jobs import Job
from casekit.judges.hosted.judge import Hosted
from casekit.judges.local.judge import Local
from casekit.judges.local.runner import ModelRunner
from casekit.judges.protocol import Budget, Spending
from casekit.progress import each_of
from casekit.result import Result, Summary
from casekit.sampling.splits import frozen_split
from casekit.shell import hint
from casekit.store.predictions import save_predictions
from casekit.store.store import Store
from casekit.training.leaderboard import also_judge, flattered
from casekit.training.scores import Difference
from casekit.training.sentences import transfer_summary
from casekit.training.transfer.comparison import Arm, Comparer, Matrix, RunKey
from casekit.training.transfer.encoder import Encoder
from casekit.training.transfer.experiment import MOST_GROUPS, TARGETS, Experiment
from casekit.training.transfer.learners import Learner, find_learner
from casekit.training.transfer.llm import Llm
from casekit.training.transfer.protocols import Fold, Folds
from casekit.training.transfer.tfidf import Tfidf
from casekit.training.transfer.trainer import Trainer


@dataclass(frozen=True)
class FoldSize:
    """One training set and its test set."""

    protocol: str
    """The protocol."""
    group: str
    """The group tested or, in the matrix, the one trained on."""
    train: int
    """The training rows, after `duplicates` and `--cap`."""
    test: int
    """The test rows."""
    duplicates: int
    """The training rows that were left out because they repeat a test text."""


@dataclass(frozen=True, repr=False)
class Transfer(Result):
    """How well classifiers carry over from one group to another."""

    arms: list[Arm]
    """Each learner, protocol and kind of target."""
    gaps: list[Difference]
    """Each learner's in-group score minus its cross-group score, on the same rows, trained on the recorded labels."""
    matrices: list[Matrix]
    """Each learner's scores from one group to another."""
    folds: list[FoldSize]
    """The size of each training and test set."""
    saved: list[str]
    """The folders of the models that were saved."""
    ok: bool
    """False if a hosted learner has texts left to answer."""
    notes: list[str] = field(default_factory=list)

    def summary(self) -> Summary:
        return transfer_summary(self)


@dataclass(frozen=True)
class _Task:
    learner: str
    fold: Fold
    kind: str
    seed: int

    @property
    def key(self) -> RunKey:
        trained_on = self.fold.group if self.fold.protocol == "matrix" else ""
        return RunKey(self.learner, self.fold.protocol, self.kind, trained_on)


def transfer(workspace: Workspace, judges: Sequence[str], experiment: Experiment, spending: Spending) -> Transfer:
    one_label_a_row(workspace.corpus, "transfer")
    evidence = workspace.evidence(judges)
    with workspace.opened(to_write=True) as store, store.locked():
        result = _run(evidence, store, experiment, spending)
        summary = np.frombuffer(TypeAdapter(Transfer).dump_json(result), np.uint8)
        store.put("transfer", {"json": summary, "of": _basis(evidence)})
    return result


def _run(evidence: Evidence, store: Store, experiment: Experiment, spending: Spending) -> Transfer:
    corpus = evidence.corpus
    panel = evidence.panel
    rubric, coarse = _taxonomy(corpus.rubric, experiment.mapping)
    folds = Folds(corpus, *_split(corpus, store), experiment.cap, experiment.keep_duplicates)
    votes = evidence.answered.votes
    screen_only = not panel.certification.has_panel
    fill = None
    if experiment.fill or (
        screen_only and (set(experiment.targets) - {"raw"} or (corpus.config.judges and not panel.problem))
    ):
        local = (judge for judge in corpus.config.judges if isinstance(judge, Local))
        fill = next(local, Local(name="local", local=corpus.rubric.local))
        if fill.name in panel.certification.failed:
            raise InputError(f"{fill.name} failed its checks, so it adds nothing to targets. Use --targets raw.")
    judged = votes.judged[folds.train]
    skipped: list[str] = []
    kinds = _kinds(experiment, bool(fill) or judged.any(), skipped)

    with closing(ModelRunner(store.folder)) as runner:
        hosted = [judge for judge in corpus.config.learners + corpus.config.judges if isinstance(judge, Hosted)]
        learners = {name: find_learner(name, experiment, rubric, hosted, runner, store) for name in experiment.learners}
        trainer = Trainer(corpus, store, runner, votes, fill, coarse)
        tasks = _tasks(experiment, folds, learners, kinds, skipped)
        jobs = _buy_replies(tasks, learners, trainer, spending)
        runs: dict[RunKey, dict[int, np.ndarray]] = defaultdict(dict)  # then by seed
        unanswered = []
        for task in each_of(tasks, "folds"):
            predicted = runs[task.key].setdefault(task.seed, np.full(len(corpus), -1, dtype=np.int32))
            predicted[task.fold.test] = trainer.predict(learners[task.learner], task.fold, task.kind, task.seed)
            if (predicted[task.fold.test] < 0).any() and task.learner not in unanswered:
                unanswered.append(task.learner)
        saved = _save(experiment, folds, learners, kinds, trainer)

    by_seed = {key: list(seeds.values()) for key, seeds in runs.items()}
    comparer = Comparer(evidence, coarse, experiment.seed, by_seed)
    arms = comparer.arms()
    for arm in [] if experiment.mapping else arms:
        save_predictions(corpus, store, arm.name, by_seed[RunKey(arm.learner, arm.protocol, arm.targets)][0])
    used = {(t.fold.protocol, t.fold.group): t.fold for t in tasks if t.seed == experiment.seed and len(t.fold.train)}
    sizes = [FoldSize(*key, len(fold.train), len(fold.test), fold.duplicates) for key, fold in used.items()]
    ok = not unanswered and not any(job.stopped or job.pending for job in jobs)

    notes = stop_notes(jobs)
    notes += [f"{name} has no reply for some test rows. Run the command again." for name in unanswered]
    notes += about_answers(evidence) + skipped + _scope_notes(evidence, experiment)
    if kinds != ["raw"] and not fill and not judged.all():
        notes.append(f"{judged.sum():,} of {len(judged):,} training rows have a set; --fill local covers the rest.")
    if kinds != ["raw"] and not panel.problem and not screen_only and judged.any():
        notes.append("The judges that made the targets also do the defensible scoring, which favours those targets.")
    notes += [flattered(name, judge) for name in learners if (judge := also_judge(panel, name))]
    return Transfer(arms, comparer.gaps(), comparer.matrices(), sizes, saved, ok, notes)


def last_transfer(evidence: Evidence, store: Store) -> Transfer | None:
    """The latest experiment, unless the rows or their sets have changed since."""
    stored = store.get("transfer")
    if not stored or stored["of"] != _basis(evidence):
        return None
    try:
        return TypeAdapter(Transfer).validate_json(stored["json"].tobytes())
    except ValidationError:  # a summary only: running `transfer` again rebuilds it from the stored folds
        return None


def _basis(evidence: Evidence) -> str:
    corpus = evidence.corpus
    sets = evidence.shown.acceptable @ np.arange(1, len(corpus.rubric.classes) + 1) ** 2
    return f"{corpus.fingerprint} {corpus.rubric.names} {int(corpus.labels.spread(corpus.text_keys) @ sets)}"


def _taxonomy(rubric: Rubric, mapping: Path | str | None) -> tuple[Rubric, np.ndarray]:
    """The rubric to train on, and each original class's position in it."""
    if not mapping:
        return rubric, np.arange(len(rubric.classes))
    pairs = read_yaml(Path(mapping))
    if not isinstance(pairs, dict) or not all(isinstance(new, str) for new in pairs.values()):
        raise InputError(f"{mapping}: expected lines of the form `class: coarser class`.")
    if strangers := [old for old in pairs if rubric.find(old) < 0]:
        raise InputError(f"{mapping}: not in the class list: {rubric.explain(strangers)}.")
    renamed = {rubric.find(old): new for old, new in pairs.items()}
    new_names = [renamed.get(k, name) for k, name in enumerate(rubric.names)]
    merged = validate(Rubric, merged_rubric(rubric, new_names), str(mapping))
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
    problem = f"No training row has a judged set. Run {hint('judge')}, or add --fill local, to compare targets."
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
                    targets = ["raw"] if protocol == "matrix" or isinstance(learner, Llm) else kinds
                    tasks += [_Task(name, fold, kind, seed) for kind in targets]
        if len(tasks) == before:
            need = "training rows in another group" if protocol == "cross-group" else "training rows of its own"
            lacking.append(f"No {protocol} result: no group with test rows has {need}.")
    if not tasks:
        raise InputError(" ".join(lacking))
    notes += lacking
    return tasks


def _buy_replies(
    tasks: Sequence[_Task], learners: dict[str, Learner], trainer: Trainer, spending: Spending
) -> list[Job]:
    """Buy what every LLM fold needs under one plan and one cap."""
    jobs: dict[str, Job] = {}
    for task in tasks:
        if isinstance(learner := learners[task.learner], Llm):
            learner.fit(trainer.texts(task.fold.train), trainer.targets(task.fold, "raw", task.seed), task.seed)
            job = learner.job(trainer.texts(task.fold.test), spending)
            same = jobs.setdefault(learner.question.key, job)
            same.left = same.left | job.left
            same.pending = same.pending | job.pending
    queue = list(jobs.values())
    budget = Budget.of(spending)
    approve(queue, spending, budget)
    buy(queue, trainer.store, spending, budget)
    return queue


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


def _scope_notes(evidence: Evidence, experiment: Experiment) -> list[str]:
    notes = []
    if experiment.mapping:
        notes.append("These predictions are in a coarser taxonomy, so `score` and `graph` do not use them.")
    if not evidence.answered_sets.representative:
        notes.append(edited_sample())
    if len(evidence.corpus.facet("group")[1]) > MOST_GROUPS:
        notes.append(f"Folds are made for the {MOST_GROUPS} largest groups; the others only supply training rows.")
    return notes
