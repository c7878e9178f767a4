"""The mapping that a corpus has, line by line, with the lines that look wrong first."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from casekit.asking.local_judge import catch_up
from casekit.corpus.masking import mask
from casekit.display import Table, integer, percent
from casekit.errors import InputError, counted, listed
from casekit.evidence.categories import Suspect, what_is_wrong, where_to_edit
from casekit.evidence.evidence import Evidence
from casekit.evidence.examples import quoted_rows
from casekit.evidence.workspace import Workspace
from casekit.result import Result, Summary
from casekit.shell import hint
from casekit.stats.intervals import ratio

_EXAMPLES = 3
_MOST = 0.5  # of its texts must read like one class, for a category that is left out to be proposed it
_MOST_DOUBTFUL = 12  # a line that is left out is named only if it is among these
_SUSPECTS_NAMED = 3  # what fits a screen


@dataclass(frozen=True)
class Category:
    """One group's native category."""

    group: str
    """The group."""
    category: str
    """The category."""
    rows: int
    """Its rows."""
    class_: str
    """What it maps to: one class, `A|B` or nothing."""
    agree: float | None
    """The share of a sample of its texts that read like that to the local judge. Without one, the share of its answered
    labels that were accepted."""
    proposed: str | None
    """A better class, if any."""
    examples: list[str]
    """Some of its texts."""
    rule: str | None
    """The rule that gave the class, if any."""
    suspect: bool
    """Whether it is among `suspect_mappings`."""


@dataclass(frozen=True, repr=False)
class MappingCheck(Result):
    """A mapping's categories, checked against their texts."""

    categories: list[Category]
    """Each group's native categories, the most doubtful first."""
    suspect_mappings: list[Suspect]
    """The categories that seem to be mapped to the wrong class."""
    edit: list[str]
    """For each of those, the place that gives it its class."""
    checked: bool
    """Whether a judge or a person has read any text."""
    needing_a_class: int
    """The rows of splits."""
    notes: list[str]

    def summary(self) -> Summary:
        table = mapping_table(self.categories, "The mapping, the most doubtful lines first")
        return Summary(self._findings() + self._next_step(), [table])

    def _findings(self) -> list[str]:
        if not self.checked:
            return []
        suspects = sum(line.suspect for line in self.categories)
        total = counted(len(self.categories), "line")
        lines = [f"Of {total}, {counted(suspects, 'looks', 'look') if suspects else 'none looks'} wrong."]
        for suspect, place in zip(self.suspect_mappings[:_SUSPECTS_NAMED], self.edit, strict=False):
            lines.append(f"{what_is_wrong(suspect)} If so, change {place}.")
        for line in [line for line in self.categories[:_MOST_DOUBTFUL] if line.proposed and not line.class_][:1]:
            rows = counted(line.rows, "row")
            lines.append(f"“{line.category}” ({rows}) is left out, but most of its texts read like {line.proposed}.")
        return lines

    def _next_step(self) -> list[str]:
        if not self.checked:
            return [f"No line has been checked. Add `local` to `judges` in corpus.yaml, and run {hint('map')} again."]
        if self.suspect_mappings:
            return [f"Next: edit what is wrong and run {hint('map')} again, or see the rows in {hint('review')}."]
        if self.needing_a_class:
            rows = counted(self.needing_a_class, "row")
            return [f"Next: {hint('suggest', '-o suggested.csv')} proposes a class for the {rows} of the splits."]
        return [f"Next: {hint('review')} measures how many of the labels are wrong."]


def check_mapping(workspace: Workspace) -> MappingCheck:
    """The local judge first reads what it has not read of the corpus."""
    if "native" not in workspace.corpus.texts:
        raise InputError(
            f"This corpus has no mapping to check. {hint('map', '--to CLASSES -o FOLDER')} drafts one. If the data "
            "has each row's own category beside its label, name that column under `columns.native`."
        )
    catch_up(workspace)
    return mapping_check(workspace.evidence())


def mapping_check(evidence: Evidence, quoting: bool = True) -> MappingCheck:
    corpus = evidence.corpus
    names = corpus.rubric.names
    table = evidence.category_lines
    checked = evidence.checked_mapping
    agree = _agreement(evidence)
    has_classes = np.array([bool(line.classes) for line in table.lines], dtype=bool)
    has_a_better = (checked.proposed[table.mapping] >= 0) & (has_classes | (agree > _MOST))
    examples = _examples(evidence) if quoting else {}
    categories = [
        Category(
            group=line.group,
            category=line.category,
            rows=int(line.rows),
            class_="|".join(names[k] for k in line.classes),
            agree=round(float(agree[i]), 3) if line.classes and not np.isnan(agree[i]) else None,
            proposed=names[checked.proposed[mapping]] if has_a_better[i] else None,
            examples=examples.get(i, []),
            rule=line.rule or None,
            suspect=mapping in checked.suspects,
        )
        for i, (line, mapping) in enumerate(zip(table.lines, table.mapping.tolist(), strict=True))
    ]
    suspects = [*checked.suspects.values()]
    is_split = np.array([*(len(line.classes) > 1 for line in table.lines), False])
    return MappingCheck(
        categories=sorted(categories, key=_most_doubtful_first),
        suspect_mappings=suspects,
        edit=[where_to_edit(suspect, corpus.config) for suspect in suspects],
        checked=bool(suspects) or not np.isnan(agree).all(),
        needing_a_class=int(is_split[table.of_text[corpus.needing_a_class]].sum()),
        notes=_unmatched(corpus.unmatched),
    )


def _unmatched(categories: list[str]) -> list[str]:
    if not categories:
        return []
    names = listed(mask(pd.Series(categories, dtype="str")), _SUSPECTS_NAMED)
    return [f"No line or rule has these categories, so their rows are left out: {names}. Give each one."]


def _most_doubtful_first(line: Category) -> tuple[bool, float]:
    """By the rows that read like another class."""
    if line.agree is None:
        return not line.suspect, -line.rows * _MOST * bool(line.proposed)
    return not line.suspect, -line.rows * (1 - line.agree)


def _agreement(evidence: Evidence) -> np.ndarray:
    """By line: the local judge's share, or where it has none, the share of the answered labels that were accepted."""
    table = evidence.category_lines
    answered = evidence.answered.votes.decided & (evidence.checked_mapping.of_label >= 0)
    line = table.of_text[evidence.corpus.labels.row[answered]]
    accepted = np.bincount(line, evidence.answered.votes.supported[answered], len(table.lines))
    by_answers = ratio(accepted, np.bincount(line, minlength=len(table.lines)))
    return np.where(np.isnan(table.readings.agree), by_answers, table.readings.agree)


def _examples(evidence: Evidence) -> dict[int, list[str]]:
    table = evidence.category_lines
    texts = pd.Series(table.sample).groupby(table.of_text[table.sample]).head(_EXAMPLES).to_numpy()
    quotes = pd.Series([example.text for example in quoted_rows(evidence.corpus, texts)], dtype=object)
    return quotes.groupby(table.of_text[texts]).agg(list).to_dict()


def mapping_table(categories: list[Category], title: str) -> Table:
    """A column that no line fills is left out."""
    names = {
        "group": [line.group for line in categories],
        "category": [line.category for line in categories],
        "class": [line.class_ for line in categories],
        "suspect": ["suspect" if line.suspect else "" for line in categories],
        "proposed": [line.proposed or "" for line in categories],
        "rule": [line.rule or "" for line in categories],
    }
    names = {header: cells for header, cells in names.items() if any(cells)}
    columns = names | {
        "rows": [integer(line.rows) for line in categories],
        "agree": [percent(line.agree, 0) for line in categories],
    }
    return Table(title, list(columns), [list(row) for row in zip(*columns.values(), strict=True)], names=len(names))
