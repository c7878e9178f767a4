"""Results as tables."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from casekit.analysis.floors import Agreement
from casekit.analysis.scores import Scores
from casekit.analysis.tallies import METRICS
from casekit.judges.protocol import JudgePlan
from casekit.output.layout import NOTHING, Table, bounded, dollars, number, percent, score, span
from casekit.results.audit import Audit
from casekit.results.certification import Floors
from casekit.results.corrections import Fixed
from casekit.results.examples import Example
from casekit.results.headline import Headline
from casekit.results.score import Leaderboard
from casekit.sampling.survey import Breakdown

if TYPE_CHECKING:  # these load networkx and scikit-learn, which most commands do without
    from casekit.results.graph import Graph
    from casekit.transfer.run import Transfer

_TOO_WIDE = 0.6
_SURELY_HIGH = 0.2  # a wider range says nothing, unless even its lower bound is high
_FEWEST_JUDGED = 5  # the rate of fewer is no rate, even if they are all that there is
_MOST_DISPUTES = 10
_BOUNDS = "95% interval"
_SCORES = ["macro-F1", "accuracy", "defensible"]


def plan(judges: Sequence[JudgePlan]) -> list[Table]:
    cascades = any(judge.most_calls > judge.calls for judge in judges)
    saves = any(judge.cache_saving for judge in judges)
    rows = [
        [j.name, j.host, j.key_variable or "none", "batch, half price" if j.batch else "direct"]
        + [f"{j.calls:,}", dollars(j.cost)]
        + ([f"{j.most_calls:,}", dollars(j.most_cost)] if cascades else [])
        + ([dollars(j.cache_saving)] if saves else [])
        for j in judges
    ]
    headers = ["judge", "texts go to", "key", "how", "calls", "estimate"]
    headers += ["calls at most", "cost at most"] if cascades else []
    headers += ["saved by caching"] if saves else []
    title = "Hosted judges"
    if size := max((judge.shortlist or 0 for judge in judges), default=0):
        title += f", each shown a shortlist of {size} classes with a text. Its label is among them, unmarked"
    return [Table(title, headers, rows, names=4)]


def checks(result: Floors) -> list[Table]:
    """The short form of `floors`, for the end of a run."""
    outcomes = {"certified": "passed", "inconclusive": "unclear", "failed": "failed"}
    rows = [
        [j.name, outcomes[j.status], f"{j.answered:,}", f"{j.failed:,}", percent(j.recorded_acceptance)]
        for j in result.judges
        if j.kind != "local"
    ]
    headers = ["judge", "checks", "answered", "no answer", "labels accepted"]
    return [Table("The judges", headers, rows, names=2), _failures(result)]


def _failures(result: Floors) -> Table:
    rows = [[j.name, ", ".join(f"{n:,} {kind}" for kind, n in j.failures.items())] for j in result.judges if j.failed]
    return Table("Failures, which are not rejections", ["judge", "failures"], rows, names=2)


def floors(result: Floors) -> list[Table]:
    shares = (
        "recorded_acceptance",
        "random_acceptance",
        "shuffled_acceptance",
        "sibling_acceptance",
        "margin",
        "mean_set_size",
    )
    rows = [
        [j.name, j.status, f"{j.answered:,}", f"{j.failed:,}", *(number(getattr(j, key), 2) for key in shares)]
        for j in result.judges
    ]
    headers = [
        "judge",
        "status",
        "answered",
        "failed",
        "recorded",
        "random",
        "shuffled",
        "sibling",
        "margin",
        "set size",
    ]
    return [
        Table("Floors: how often each judge accepts a label of each kind", headers, rows, names=2),
        _failures(result),
    ]


def misread(result: Floors) -> list[Table]:
    rows = [
        [
            item.name,
            item.judge,
            item.instead or NOTHING,
            ", ".join(item.phrases),
            f"{item.rows:,}",
            f"{item.accepted:.0%}",
        ]
        for item in result.classes
        if item.misread
    ]
    headers = ["class", "judge", "taken for", "typical phrases", "rows", "accepted"]
    return [Table("Classes that a judge seems to misread", headers, rows, names=4)]


def worst(rows: Sequence[Example]) -> list[Table]:
    cells = [[row.text, row.label, row.suggested or NOTHING] for row in rows]
    return [Table("The labels most likely to be wrong", ["text", "filed under", "may belong under"], cells, names=3)]


def changes(result: Fixed) -> list[Table]:
    rows = [[change.before, change.after, f"{change.rows:,}"] for change in result.changes]
    unresolved = [[row.id, row.label, row.why] for row in result.unresolved_rows]
    return [
        Table("Corrected labels", ["from", "to", "rows"], rows, names=2),
        Table("Labels that were not changed, though rejected or disputed", ["id", "label", "why"], unresolved, names=3),
    ]


def agreement(pairs: Sequence[Agreement], title: str = "Agreement between judges") -> list[Table]:
    rows = [[p.a, p.b, f"{p.rows:,}", number(p.exact, 2), number(p.jaccard, 2)] for p in pairs]
    return [Table(title, ["judge", "with", "rows", "same set", "Jaccard"], rows, names=2)]


def human(result: Headline) -> list[Table]:
    if not result.human:
        return []
    title = f"Agreement with the reviewers ({', '.join(result.human.reviewers)})"
    if result.human.alpha is not None:
        title += f", whose Krippendorff's alpha is {result.human.alpha:.2f}"
    return agreement(result.human.agreement, title)


def says_something(part: Breakdown) -> bool:
    rate = part.unsupported
    low = rate.low or 0
    high = rate.high or 0
    return part.judged >= _FEWEST_JUDGED and rate.rate is not None and (high - low <= _TOO_WIDE or low >= _SURELY_HIGH)


def _title(audit: Audit, what: str, shown: int, parts: int) -> str:
    title = f"By {what}" if audit.measured else f"By {what}, among the answered rows only"
    return title + (f" (left out for too few answers: {parts - shown:,})" if shown < parts else "")


def _by_part(audit: Audit, what: str, facet: str | None, parts: Sequence[Breakdown], compared: bool = False) -> Table:
    """Counts of the labels that are known or suspected to be wrong and, if there is one, the rate."""
    first = "parent" if facet == "parent" else what
    cells: dict[str, Callable[[Any], str]] = {first: lambda part: part.name, "labels": lambda part: f"{part.rows:,}"}
    if audit.only_ranked:
        shown = sorted((part for part in parts if part.flagged), key=lambda part: -part.flagged)
        title = f"By {what}"
        drawn = None
    else:
        shown = sorted(filter(says_something, parts), key=lambda part: -(part.unsupported.low or 0))
        drawn = [part.unsupported for part in shown]
        shown += [part for part in parts if part.confirmed and not says_something(part)]  # for their counts alone
        title = _title(audit, what, len(shown), sum(part.rows > 0 for part in parts))
        cells["answered"] = lambda part: f"{part.judged:,}"
        cells["unsupported"] = lambda part: percent(part.unsupported.rate) if says_something(part) else NOTHING
        cells[_BOUNDS] = lambda part: span(part.unsupported) if says_something(part) else NOTHING
        if any(part.undecided for part in shown):
            cells["undecided"] = lambda part: percent(part.undecided)
        if facet == "parent":
            cells["even the parent is wrong"] = lambda part: percent(part.wrong_parent.rate)
        if compared and audit.relabelled:
            cells["as filed"] = lambda part: percent(part.observed)
        if compared:
            cells["others, same classes"] = lambda part: percent(part.expected)
            cells["beyond chance"] = _standing
    if audit.confirmed:
        cells["confirmed"] = lambda part: f"{part.confirmed:,}"
    cells["suspected"] = lambda part: f"{part.suspected:,}"
    rows = [[cell(part) for cell in cells.values()] for part in shown]
    return Table(title, list(cells), rows, rates=drawn, facet=facet)


def _standing(part: Breakdown) -> str:
    return "cannot be compared" if part.expected is None else "worse" if part.worse else NOTHING


def rates(audit: Audit) -> list[Table]:
    by = audit.by_people or audit
    levels = [
        [level.name, f"{level.classes:,}", percent(level.unsupported.rate), span(level.unsupported)]
        for level in by.by_level[::-1]
        if level.unsupported.rate is not None
    ]
    return [
        Table(_title(audit, "level", 0, 0), ["level", "how many", "unsupported", _BOUNDS], levels),
        *by_period(audit),
        _by_part(audit, "split", "split", by.by_split),
        _by_part(audit, "group", "group", by.by_group if len(by.by_group) > 1 else [], compared=True),
        _by_part(audit, "class, summed under each parent", "parent", by.by_parent),
        _by_part(audit, "class", "label", by.by_class),
        _by_part(audit, "native category", "native", by.by_native),
        *invalid_codes(audit),
        _by_part(audit, "coder", None, audit.coders, compared=True),
        *coder_agreement(audit),
        *(_by_part(audit, f"“{name}”", None, parts, compared=True) for name, parts in by.by_column.items()),
    ]


def coder_agreement(audit: Audit) -> list[Table]:
    if not (agreement := audit.coder_agreement):
        return []
    levels = [[level.name, number(level.alpha, 2)] for level in agreement.by_level[::-1]]
    disputes = [[item.a, item.b, f"{item.texts:,}"] for item in agreement.disputes[:_MOST_DISPUTES]]
    return [
        Table("Agreement among coders", ["level", "Krippendorff's alpha"], levels),
        Table("Where coders part most often", ["one chose", "another chose", "texts"], disputes, names=2),
    ]


def invalid_codes(result: Headline) -> list[Table]:
    rows = [[item.code, item.hint, f"{item.rows:,}"] for item in result.invalid_codes]
    return [Table("Codes that are not in the codebook", ["code", "hint", "rows"], rows, names=2)]


def by_period(audit: Audit) -> list[Table]:
    """The latest first."""
    periods = (audit.by_people or audit).by_period
    shown = filter(says_something, periods[::-1])
    rows = [[p.name, f"{p.judged:,}", percent(p.unsupported.rate), span(p.unsupported)] for p in shown]
    headers = ["period", "answered", "unsupported", _BOUNDS]
    return [Table(_title(audit, "period", len(rows), len(periods)), headers, rows if len(rows) > 1 else [])]


def policy(audit: Audit) -> list[Table]:
    pairs = [
        Table(
            f"How groups file the {pair.rows:,} texts that fit both {pair.a} and {pair.b}",
            ["group", "texts", pair.a, pair.b],
            [[g.group, f"{g.rows:,}", bounded(g.a), bounded(g.b)] for g in pair.largest],
        )
        for pair in audit.divergence
        if pair.diverges
    ]
    rows = [
        [s.native, s.label, s.preferred or NOTHING, s.rule or NOTHING, f"{s.judged:,}", bounded(s.unsupported)]
        for s in audit.suspect_mappings
    ]
    headers = ["native category", "mapped to", "judges prefer", "rule", "answered", "unsupported"]
    return [*pairs[:5], Table("Suspect mappings", headers, rows, names=4)]


def graph(result: "Graph") -> list[Table]:
    edges = [[edge.a, edge.b, f"{edge.weight:,.0f}"] for edge in result.edges]
    models = [[c.model, number(c.rho, 2), number(c.partial_rho, 2), c.note or number(c.p)] for c in result.confusion]
    return [
        Table("Classes that are acceptable together", ["class", "with", "texts"], edges, names=2),
        Table("Correlation with each model's confusions", ["model", "rho", "partial rho", "p"], models),
    ]


def merges(result: "Graph") -> list[Table]:
    rows: list[list[str]] = []
    before: list[list[str]] = []
    for merge in result.merges:
        new = "; ".join(" + ".join(group) for group in merge.merged if group not in before)
        chance = f"{percent(merge.random_mean)} [{100 * merge.random_low:.0f}, {100 * merge.random_high:.0f}]"
        rows.append([str(merge.classes), new, percent(merge.multi_label), chance])
        before = merge.merged
    headers = ["classes", "newly merged", "still multi-label", "200 random merges"]
    return [Table("Merges, step by step", headers, rows, names=2)]


def _scores(scores: Scores, sign: str = "") -> list[str]:
    return [score(scores, metric, sign) for metric in METRICS[:3]]


def leaderboard(board: Leaderboard) -> list[Table]:
    models = [[m.name, f"{m.rows:,}", *_scores(m)] for m in [*board.models, board.majority]]
    errors = [
        [
            m.name,
            percent(m.rescued),
            bounded(m.single_label_accuracy),
            bounded(m.multi_label_accuracy),
            f"{m.missing:,}",
            f"{m.off_list:,}",
            f"{m.never_asked:,}",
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


def by_group(board: Leaderboard) -> list[Table]:
    groups = [
        [m.name, g.name, f"{g.rows:,}", *_scores(g)]
        for m in board.models
        for g in filter(None, [*m.groups, m.group_mean])
    ]
    without = [[m.name, g.name, f"{g.rows:,}", *_scores(g)] for m in board.models for g in m.without]
    return [
        Table("Scores by group", ["model", "group", "rows", *_SCORES], groups, names=2),
        Table("Scores with one group left out", ["model", "without", "rows", *_SCORES], without, names=2),
    ]


def by_class(board: Leaderboard) -> list[Table]:
    rows = [
        [c.name, m.name, f"{c.rows:,}", bounded(c.f1), bounded(c.accuracy), bounded(c.defensible_accuracy)]
        for m in board.models
        for c in m.classes
    ]
    rows.sort(key=lambda row: row[0])
    return [Table("Scores by class", ["class", "model", "rows", "F1", "accuracy", "defensible"], rows, names=2)]


def transfer(result: "Transfer") -> list[Table]:
    pooled = [[arm.name, f"{arm.scores[0].rows:,}", *_scores(arm.scores[0])] for arm in result.arms]
    raw = {(arm.learner, arm.protocol): arm for arm in result.arms if arm.targets == "raw"}
    tables = [Table("Transfer, with 95% intervals", ["learner, protocol, targets", "rows", *_SCORES], pooled)]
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
        tables.append(
            Table(
                f"{learner}, {protocol}: by group, with paired differences",
                ["group", "targets", *_SCORES],
                rows if len(rows) > 1 else [],
                names=2,
            )
        )
    seeds = [
        [
            arm.name,
            *(
                "{:.3f} ± {:.3f}".format(*arm.over_seeds[key]) if key in arm.over_seeds else NOTHING
                for key in METRICS[:3]
            ),
        ]
        for arm in result.arms
        if arm.over_seeds
    ]
    tables.append(Table("Mean and standard deviation over seeds", ["learner, protocol, targets", *_SCORES], seeds))
    for matrix in result.matrices:
        tested = sorted({name for row in matrix.macro_f1.values() for name in row})
        cells = [[source, *(number(row.get(name), 2) for name in tested)] for source, row in matrix.macro_f1.items()]
        tables.append(Table(f"{matrix.learner}: macro-F1 from group to group", ["trained on", *tested], cells))
        tables.append(
            Table(
                "Its correlation with distance", ["distance", "rho"], [[k, number(v, 2)] for k, v in matrix.rho.items()]
            )
        )
    folds = [[f.protocol, f.group, f"{f.train:,}", f"{f.test:,}", f"{f.duplicates:,}"] for f in result.folds]
    return [*tables, Table("Folds", ["protocol", "group", "train", "test", "repeats removed"], folds, names=2)]
