"""The one check of a corpus's mapping: by the local judge, then by the panel's answers, and last by people's."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from casekit.corpus.config import Config
from casekit.corpus.indices import ByLabel, ByVersion
from casekit.corpus.mapping_file import names_a_table
from casekit.errors import counted
from casekit.evidence.category_lines import CategoryLines
from casekit.quality.category_model import CATEGORIES, above_median, after_answers
from casekit.stats.intervals import Rate, weighted_shares, wilson
from casekit.stats.sets import at, one_hot, sizes, without

if TYPE_CHECKING:
    from casekit.evidence.evidence import Evidence


@dataclass(frozen=True)
class Suspect:
    """A native category that seems to be mapped to the wrong class."""

    native: str
    """The category."""
    label: str
    """The class that it maps to, or `A|B` for a split."""
    rule: str | None
    """The rule that says so, if any."""
    judged: int
    """Its labels that a panel or people have decided, or that have been corrected."""
    unsupported: Rate
    """The share of its labels that are rejected, over the panel's sample or, with no panel, people's. It ignores
    `columns.weight`."""
    preferred: str | None
    """The class that most often fits the rejected ones or, failing that, the local judge's."""
    preferred_share: float | None
    """The share of the rejected ones that it fits. Null if it is the local judge's."""
    rejected: int
    """Those of `judged` that were rejected or corrected."""
    rows: int
    """All its rows."""
    groups: list[str]
    """The groups that use it."""


class CheckedMapping(NamedTuple):
    """By mapping, a better class that is `proposed`, or -1; and the `suspects`, the surest first.

    `of_label` has the mapping that gave each label, or -1.
    """

    proposed: np.ndarray
    suspects: dict[int, Suspect]
    of_label: ByLabel


def check_categories(evidence: "Evidence") -> CheckedMapping:
    """A mapping is suspect if its typical row is more likely wrong than right."""
    categories = evidence.category_lines
    labels = len(evidence.corpus.labels)
    if not categories.lines:
        return CheckedMapping(np.zeros(0, dtype=int), {}, np.full(labels, -1))
    answers = _answers(evidence)
    log_odds = categories.readings.log_odds
    if answers.by_panel.any():
        log_odds = answers.update(log_odds, answers.by_panel, evidence.local_log_odds)
    if answers.by_people.any():
        log_odds = answers.update(log_odds, answers.by_people, evidence.prior_log_odds)

    count = len(log_odds)
    has_classes = sizes(categories.classes) > 0
    is_suspect = (log_odds > 0) & has_classes
    judged = answers.tally(answers.by_panel | answers.by_people, count)
    rejected = answers.tally(answers.rejected, count)
    proposed = np.where(log_odds > -CATEGORIES.lead, categories.readings.rival, -1)
    instead = answers.accepted_instead(categories)
    rates = _rates(evidence, answers.mapping[:labels], count) if is_suspect.any() else []
    names = evidence.corpus.rubric.names
    suspects = {}
    for i in sorted(np.flatnonzero(is_suspect).tolist(), key=lambda i: (-round(log_odds[i], 1), -rejected[i])):
        lines = [categories.lines[line] for line in np.flatnonzero(categories.mapping == i)]
        share = instead[[i]].toarray()[0] / max(1, rejected[i])
        if share.any():
            proposed[i] = share.argmax()
        suspects[i] = Suspect(
            native=lines[0].category,
            label="|".join(names[k] for k in lines[0].classes),
            rule=lines[0].rule or None,
            judged=int(judged[i]),
            unsupported=rates[i],
            preferred=names[proposed[i]] if proposed[i] >= 0 else None,
            preferred_share=float(share.max()) if share.any() else None,
            rejected=int(rejected[i]),
            rows=sum(line.rows for line in lines),
            groups=sorted(line.group for line in lines if line.group),
        )
    return CheckedMapping(proposed, suspects, answers.mapping[:labels])


class _Answers(NamedTuple):
    """By version: the `mapping` that gave it or -1, who answered it, and which classes they `accepted`.

    A label that has been corrected counts as it was, and as rejected.
    """

    mapping: ByVersion
    by_panel: ByVersion
    by_people: ByVersion
    rejected: ByVersion
    accepted: csr_array

    def tally(self, marked: ByVersion, mappings: int) -> np.ndarray:
        return np.bincount(self.mapping[marked], minlength=mappings)

    def update(self, log_odds: np.ndarray, answered: ByVersion, expected: ByVersion) -> np.ndarray:
        """`expected` has the log-odds that each was wrong, for all that was known when it was asked."""
        excess = above_median(expected, self.mapping)
        return after_answers(log_odds, self.mapping[answered], self.rejected[answered], excess[answered])

    def accepted_instead(self, categories: CategoryLines) -> csr_array:
        """Mappings by classes: the rejected rows that fit each."""
        members = one_hot(self.mapping[self.rejected], categories.classes.shape[0]).T
        return without(csr_array(members @ self.accepted[self.rejected]), categories.classes)


def _answers(evidence: "Evidence") -> _Answers:
    categories = evidence.category_lines
    corpus = evidence.corpus
    versions = evidence.proxy_model.versions
    votes = evidence.answered.votes
    mapping = np.append(categories.mapping, -1)[categories.of_text[versions.row]]
    is_given = (at(categories.classes[mapping], versions.code) > 0) & (sizes(categories.classes)[mapping] == 1)
    mapping[~is_given] = -1  # a split gives no row its class

    is_former = np.arange(len(mapping)) >= len(corpus.labels)
    by_people = evidence.people.votes.judged[versions.label] | (is_former & corpus.filed_by_people[versions.row])
    answered = (votes.decided[versions.label] | is_former) & (mapping >= 0)
    rejected = (votes.unsupported[versions.label] | is_former) & answered
    corrected_to = one_hot(corpus.labels.code[versions.label[is_former]], len(corpus.rubric.classes))
    accepted = vstack([votes.consensus, corrected_to], "csr")
    return _Answers(mapping, answered & ~by_people, answered & by_people, rejected, accepted)


def _rates(evidence: "Evidence", mapping: ByLabel, count: int) -> list[Rate]:
    """The share of each mapping's labels that are rejected, from the panel's sample or else from people's."""
    panel = evidence.panel
    has_panel = panel.certification.has_panel
    weight = panel.sampling_weight * panel.votes.judged if has_panel else evidence.review.weight
    heaviest = (panel.survey if has_panel else evidence.review).selection.heaviest
    mapped = mapping >= 0
    share, rows = weighted_shares(evidence.answered.rejected[mapped], weight[mapped], mapping[mapped], count, heaviest)
    return [Rate.of(*bounds) for bounds in zip(share, *wilson(share, rows), strict=True)]


def what_is_wrong(suspect: Suspect) -> str:
    """A sentence that says on whose word."""
    subject = f"“{suspect.native}” is mapped to {suspect.label}"
    if suspect.rejected:
        prefer = f", in favour of {suspect.preferred}" if suspect.preferred_share else ""
        answered = counted(suspect.judged, "answered row")
        return f"{subject}, but that is rejected for {suspect.rejected:,} of its {answered}{prefer}."
    return f"{subject}, but to the local judge its texts read like {suspect.preferred}."


def where_to_edit(suspect: Suspect, config: Config) -> str:
    """The place that gives the category its class, to follow "change"."""
    if suspect.rule:
        return f"“{suspect.rule}” under `rules`, or put a rule for “{suspect.native}” before it"
    groups = f" ({', '.join(suspect.groups)})" if suspect.groups else ""
    if names_a_table(config.mapping):
        return f"the line for “{suspect.native}”{groups} in {PurePath(str(config.mapping)).name}"
    return f"the class that your data gives to “{suspect.native}”{groups}"
