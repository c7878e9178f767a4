"""Classifiers' scores, in sentences and tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from casekit.display import NOTHING, Cell, Table, bounded, first_few, integer, number, percent
from casekit.result import Summary, more_in_report
from casekit.training.scores import Scores
from casekit.training.tallies import METRICS

if TYPE_CHECKING:
    from casekit.training.leaderboard import Leaderboard
    from casekit.training.transfer.run import Transfer

_SCORES = ["macro-F1", "accuracy", "defensible"]


def leaderboard_summary(board: Leaderboard, by: Sequence[str] = ()) -> Summary:
    asked = [table for key in by for table in {"group": group_tables, "class": class_tables}[key](board)]
    lines = ranking_lines(board) + ([] if by else ["For more scores, add --by class or --by group."])
    lines.append(more_in_report("paired differences and where the errors are"))
    return Summary(lines, [*leaderboard_tables(board)[:1], *(replace(table, whole=True) for table in asked)])


def ranking_lines(board: Leaderboard) -> list[str]:
    best = board.models[0]
    lead = "leads with" if len(board.models) > 1 else "has"
    line = f"“{best.name}” {lead} a macro-F1 of {number(best.macro_f1)} and an accuracy of {percent(best.accuracy)}"
    if best.defensible_accuracy is not None:
        line += f"; {percent(best.defensible_accuracy)} of its predictions are defensible"
    changes = {"vanishes": "vanishes", "flips": "is reversed"}
    return [line + "."] + [
        f"The accuracy gap between “{item.a}” and “{item.b}” {changes[item.change]} once defensible predictions count."
        for item in board.differences
        if item.change in changes
    ][:2]


def transfer_lines(result: Transfer) -> list[str]:
    return gap_lines(result) + set_lines(result)


def transfer_summary(result: Transfer) -> Summary:
    """Several seeds and a matrix come only when they are asked for."""
    lines = first_few(gap_lines(result)) + first_few(set_lines(result))
    lines += first_few([f"Saved {folder}." for folder in result.saved])
    lines.append(more_in_report("each group's scores and the folds"))
    return Summary(lines, [_pooled(result), _over_seeds(result), *_matrices(result)])


def gap_lines(result: Transfer) -> list[str]:
    lines = []
    for gap in result.gaps:
        line = f"On a new group, {gap.scores.name} loses {_score(gap.scores, 'macro_f1')} of macro-F1"
        line += f" and {_score(gap.scores, 'accuracy')} of accuracy"
        if gap.scores.defensible_accuracy is not None:
            line += f"; counting defensible predictions, it loses {_score(gap.scores, 'defensible_accuracy')}"
        lines.append(line + ".")
    return lines


def set_lines(result: Transfer) -> list[str]:
    lines = []
    for arm in result.arms:
        if arm.targets == "sets":
            change = arm.against_raw[0].scores
            line = f"For {arm.learner}, {arm.protocol}, set-valued targets change accuracy"
            line += f" by {_score(change, 'accuracy', '+')}"
            if change.defensible_accuracy is not None:
                line += f", and defensible accuracy by {_score(change, 'defensible_accuracy', '+')}"
            lines.append(line + ".")
    return lines


def _score(scores: Scores, metric: str, sign: str = "") -> str:
    if metric not in scores.intervals:
        return NOTHING
    low, high = scores.intervals[metric]
    value = getattr(scores, metric)
    return Cell(f"{value:{sign}.3f} [{low:{sign}.2f}, {high:{sign}.2f}]", value=value, low=low, high=high)


def _scores(scores: Scores, sign: str = "") -> list[str]:
    return [_score(scores, metric, sign) for metric in METRICS[:3]]


def _spreads(over_seeds: dict[str, tuple[float, float]]) -> list[str]:
    cells = {key: Cell(f"{mean:.3f} ± {sd:.3f}", value=mean, sd=sd) for key, (mean, sd) in over_seeds.items()}
    return [cells.get(key, NOTHING) for key in METRICS[:3]]


def leaderboard_tables(board: Leaderboard) -> list[Table]:
    models = [[m.name, integer(m.rows), *_scores(m)] for m in [*board.models, board.majority]]
    errors = [
        [
            m.name,
            percent(m.rescued),
            bounded(m.single_label_accuracy),
            bounded(m.multi_label_accuracy),
            integer(m.missing),
            integer(m.off_list),
            integer(m.never_asked),
        ]
        for m in board.models
    ]
    pairs = [[d.a, d.b, d.change or NOTHING, *_scores(d.scores, "+")] for d in board.differences]
    kinds = [
        "model",
        "errors rescued",
        "accuracy, one class fits",
        "accuracy, several fit",
        "no prediction",
        "off the list",
        "never judged",
    ]
    return [
        Table("Leaderboard, with 95% intervals", ["model", "rows", *_SCORES], models),
        Table("Where the errors are", kinds, errors),
        Table("Paired differences", ["model", "minus", "gap, if defensible", *_SCORES], pairs, names=3),
    ]


def group_tables(board: Leaderboard) -> list[Table]:
    groups = [
        [m.name, g.name, integer(g.rows), *_scores(g)]
        for m in board.models
        for g in filter(None, [*m.groups, m.group_mean])
    ]
    without = [[m.name, g.name, integer(g.rows), *_scores(g)] for m in board.models for g in m.without]
    return [
        Table("Scores by group", ["model", "group", "rows", *_SCORES], groups, names=2),
        Table("Scores with one group left out", ["model", "without", "rows", *_SCORES], without, names=2),
    ]


def class_tables(board: Leaderboard) -> list[Table]:
    rows = [
        [c.name, m.name, integer(c.rows), bounded(c.f1), bounded(c.accuracy), bounded(c.defensible_accuracy)]
        for m in board.models
        for c in m.classes
    ]
    rows.sort(key=lambda row: row[0])
    return [Table("Scores by class", ["class", "model", "rows", "F1", "accuracy", "defensible"], rows, names=2)]


def transfer_tables(result: Transfer) -> list[Table]:
    raw = {(arm.learner, arm.protocol): arm for arm in result.arms if arm.targets == "raw"}
    tables = [_pooled(result)]
    for (learner, protocol), base in raw.items():
        others = [arm for arm in result.arms if (arm.learner, arm.protocol) == (learner, protocol) and arm.against_raw]
        rows = []
        for i, scores in enumerate(base.scores):
            rows.append([scores.name, "raw", *_scores(scores)])
            rows += [["", f"{arm.targets} − raw", *_scores(arm.against_raw[i].scores, "+")] for arm in others]
            rows += [
                ["", "relabel − random", *_scores(arm.against_random.scores, "+")]
                for arm in others
                if arm.against_random and not i
            ]
        title = f"{learner}, {protocol}: by group, with paired differences"
        tables.append(Table(title, ["group", "targets", *_SCORES], rows if len(rows) > 1 else [], names=2))
    tables += [_over_seeds(result), *_matrices(result)]
    folds = [[f.protocol, f.group, integer(f.train), integer(f.test), integer(f.duplicates)] for f in result.folds]
    return [*tables, Table("Folds", ["protocol", "group", "train", "test", "repeats removed"], folds, names=2)]


def _pooled(result: Transfer) -> Table:
    rows = [[arm.name, f"{arm.scores[0].rows:,}", *_scores(arm.scores[0])] for arm in result.arms]
    return Table("Transfer, with 95% intervals", ["learner, protocol, targets", "rows", *_SCORES], rows)


def _over_seeds(result: Transfer) -> Table:
    rows = [[arm.name, *_spreads(arm.over_seeds)] for arm in result.arms if arm.over_seeds]
    return Table("Mean and standard deviation over seeds", ["learner, protocol, targets", *_SCORES], rows)


def _matrices(result: Transfer) -> Iterator[Table]:
    for matrix in result.matrices:
        tested = sorted({name for row in matrix.macro_f1.values() for name in row})
        cells = [[source, *(number(row.get(name), 2) for name in tested)] for source, row in matrix.macro_f1.items()]
        yield Table(f"{matrix.learner}: macro-F1 from group to group", ["trained on", *tested], cells, whole=True)
        correlations = [[distance, number(rho, 2)] for distance, rho in matrix.rho.items()]
        yield Table("Its correlation with distance", ["distance", "rho"], correlations)
