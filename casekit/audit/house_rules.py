"""The house rules that people have named, as they are listed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from casekit.display import Example, Table, integer
from casekit.errors import counted
from casekit.evidence.evidence import Evidence
from casekit.evidence.examples import quoted_rows
from casekit.evidence.house_rules import ruled_pairs

_EXAMPLES = 3
_NO_CLASS = "no class"
ADVICE = (
    "To tell newcomers and judges of a rule, add its line to the description of the class that it is filed under, or "
    "better, say it in your own words. Hosted judges are then paid again for every text that they saw with that "
    "class, which without shortlists is all of them, so make such edits together. People's answers stay."
)


@dataclass(frozen=True)
class HouseRule:
    """Texts that are filed under one class on purpose, though they read like another."""

    label: str
    """The class that they are filed under."""
    reads_like: str | None
    """The class that they read like. Null for none."""
    kept: int
    """The labels that people kept as a rule."""
    changed: int
    """The labels that they changed to that class."""
    similar: int
    """The unanswered labels that a judge rejects, and that are like those kept."""
    examples: list[Example]
    """Some of the rows."""
    line: str
    """A line for the class's description."""

    def without_texts(self) -> "HouseRule":
        return replace(self, examples=[], line=_line(self.reads_like, []))


def house_rules(evidence: Evidence) -> list[HouseRule]:
    corpus = evidence.corpus
    rulings = evidence.rulings
    names = corpus.rubric.names
    rules = []
    for pair in ruled_pairs(evidence.people, rulings.reads_like):
        reads_like = names[pair.reads_like] if pair.reads_like >= 0 else None
        rows = corpus.labels.row[pair.kept]
        rows = rows[~pd.Index(corpus.source_keys[rows]).duplicated()]
        examples = quoted_rows(corpus, rows[:_EXAMPLES], reads_like)
        similar = rulings.spared & (corpus.labels.code == pair.label) & (rulings.reads_like == pair.reads_like)
        counts = len(pair.kept), len(pair.changed), int(np.sum(similar))
        rules.append(HouseRule(names[pair.label], reads_like, *counts, examples, _line(reads_like, examples)))
    return rules


def _line(reads_like: str | None, examples: Sequence[Example]) -> str:
    shortest = min((example.text for example in examples), key=len, default=None)
    which = f"texts such as “{shortest}”, which" if shortest else "some texts that"
    return f"Also takes {which} " + (f"read like {reads_like}." if reads_like else "seem to fit no class.")


def rule_lines(rules: Sequence[HouseRule]) -> list[str]:
    if not rules:
        return []
    kept = counted(sum(rule.kept for rule in rules), "label")
    first = rules[0]
    line = (
        f"People keep {kept} by {counted(len(rules), 'house rule')}{', most often' if rules[1:] else ':'} under "
        f"{first.label} where the text reads like {first.reads_like or _NO_CLASS}."
    )
    if similar := sum(rule.similar for rule in rules):
        line += f" {counted(similar, 'more label')} with such a text {'is' if similar == 1 else 'are'} not suspected."
    return [line]


def rule_tables(rules: Sequence[HouseRule]) -> list[Table]:
    headers = ["filed under", "reads like", "line for its description", "kept", "changed", "similar"]
    rows = [
        [
            rule.label,
            rule.reads_like or _NO_CLASS,
            rule.line,
            integer(rule.kept),
            integer(rule.changed),
            integer(rule.similar),
        ]
        for rule in rules
    ]
    return [Table("House rules", headers, rows, names=3)] if rules else []
