"""Each judge and the panel, measured against people."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from casekit.calibration.accuracy import Comparison, cheapest_good_panel
from casekit.calibration.sentences import calibration_summary
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import is_among
from casekit.display import Example
from casekit.evidence.evidence import ENOUGH_TO_CALIBRATE, Evidence
from casekit.evidence.examples import quoted_rows
from casekit.evidence.headline import bias_of
from casekit.evidence.house_rules import habits
from casekit.evidence.notes import about_people
from casekit.evidence.prerequisites import labelled
from casekit.evidence.workspace import Workspace
from casekit.judges.protocol import judges_of, total
from casekit.result import Result, Summary
from casekit.sampling.frame import Frame
from casekit.sampling.selection import Selection
from casekit.sampling.survey import Counted, Survey
from casekit.stats.answers import Answers
from casekit.stats.intervals import Rate, wilson
from casekit.stats.sets import at
from casekit.stats.votes import Votes, count_votes
from casekit.store.design import Design
from casekit.store.store import Store

_ENOUGH_WRONG = 5  # labels that people rejected; with fewer, no judge's sensitivity can be told from another's
_NEARLY_ALL = 0.9  # of people's sample. A judge that was asked about less may have been asked for a reason
_BINS = (0, 0.05, 0.15, 0.3, 0.5, 0.75, 1)  # narrow where most labels are
_EXAMPLES = 3


@dataclass(frozen=True)
class Accuracy:
    """A judge or the panel, against people."""

    name: str
    """The judge."""
    compared: int
    """The texts of people's random sample that they decided and it answered. If it read under 90% of those, only the
    ones that the panel's own sample drew."""
    sensitivity: Rate
    """Of the labels that people would change, the share that it rejects."""
    specificity: Rate
    """Of the labels that they keep, house rules included, the share that it does not reject."""
    bias: Rate
    """Its rate minus people's rate of mistakes: for the whole file if both have such a rate, or else on the compared
    texts."""
    kappa: float | None
    """Cohen's kappa with people, on whether a label is rejected."""
    cost_per_1000: float | None
    """Dollars for 1,000 texts, by what its replies have cost. Null if unknown."""


@dataclass(frozen=True)
class Bin:
    """The answered labels in a range of `p_wrong`, each predicted without its own answer. They have no weights."""

    low: float
    """The range's start."""
    high: float
    """Its end."""
    labels: int
    """The labels in it."""
    predicted: float
    """Their mean `p_wrong`."""
    observed: Rate
    """The share that people found wrong."""


@dataclass(frozen=True)
class Convention:
    """Labels that the panel rejects for another class, and that people keep."""

    label: str
    """The recorded class."""
    instead: str
    """The panel's class."""
    rows: int
    """Of the labels that the panel has read, those that it would move so."""
    kept: int
    """Those that people kept."""
    changed: int
    """Those that people changed."""
    examples: list[Example]
    """Some of the rows."""


@dataclass(frozen=True)
class Wording:
    """A hosted judge before and after a change, on the same texts."""

    name: str
    """The judge."""
    changed: str
    """What has changed."""
    before: Accuracy
    """Its accuracy before."""
    after: Accuracy
    """Its accuracy after."""
    gain: Rate
    """The share of labels on which it agrees with people: after minus before."""


@dataclass(frozen=True, repr=False)
class Calibration(Result):
    """Judges against people. Shares are weighted for how rows were drawn, and by any weights."""

    calibrated: bool
    """Whether `p_wrong` is a probability."""
    at_random: int
    """The texts of the random sample that people have decided."""
    needed: int
    """About how many more it takes to have 50, with 5 wrong labels among them."""
    second_look: int
    """The rows that wait for a second look."""
    unasked: list[str]
    """The panel's judges that were asked about under 90% of those texts."""
    judges: list[Accuracy]
    """Each judge."""
    panel: Accuracy | None
    """The panel's vote."""
    bias_by_rule: Rate | None
    """The share of all labels that the panel rejects and people keep as a house rule. Null until they keep one so,
    their rate is measured, and the panel has read their sample."""
    recommended: list[str]
    """The cheapest set of the panel's judges whose kappa is not clearly worse than the best set's. At equal or unknown
    prices it is the fewest, and then the best. Empty with too few answers."""
    reliability: list[Bin]
    """`p_wrong` against what people found."""
    conventions: list[Convention]
    """Labels that the panel rejects, where people kept one by rule, or else kept two or more and changed fewer."""
    wordings: list[Wording]
    """What a change to a hosted judge's question did."""
    ok: bool
    """False if people have too few answers, or the panel has read too few of their texts."""
    notes: list[str] = field(default_factory=list)

    def summary(self) -> Summary:
        return calibration_summary(self)


class _PeoplesSample:
    """The labels that people have decided, weighted for how they were drawn and by their rows' weights.

    Each is as it was then. One that a panel put there is as it was before: a judge is not tested on its own choice.
    """

    def __init__(self, evidence: Evidence) -> None:
        survey = evidence.review
        decided = survey.votes.decided
        is_a_sample = bool(survey.design) or decided[survey.frame.today].all()
        history = evidence.panel.history
        codes = survey.frame.code.copy()
        wrong = survey.votes.unsupported.copy()
        codes[history.by_panel] = history.by_fix.before[np.isin(history.by_fix.labels, history.by_panel)]
        wrong[history.by_panel] = at(survey.votes.share, codes.clip(0))[history.by_panel] < 0.5
        self.lines = np.flatnonzero(decided & (codes >= 0))
        self.codes = codes[self.lines]
        texts = survey.frame.text[self.lines]
        self.comparison = Comparison(
            wrong=wrong[self.lines],
            weight=is_a_sample * (survey.selection.sampling_weight * survey.row_weight)[self.lines],
            text=pd.factorize(texts)[0],
            heaviest=survey.selection.heaviest_by(survey.row_weight),
        )
        self._evidence = evidence

        corpus = evidence.corpus
        panel = evidence.panel
        keys = corpus.labels.spread(corpus.source_keys)
        drawn_for_panel = pd.Series(panel.asked_regardless * panel.sampling_weight, keys)[is_among(keys, texts)]
        self._panel_weight = drawn_for_panel.groupby(level=0).max().reindex(texts, fill_value=0).to_numpy()

    def answers(self, judge: Answers) -> Answers:
        """From a judge's answers by row."""
        logged = self._evidence.panel.logged.get(judge.name, {})
        return self._evidence.review.frame.answers_by_line(replace(judge, role="voter"), logged).take(self.lines)

    def votes(self, judges: Sequence[Answers]) -> Votes:
        return count_votes([*map(self.answers, judges)], self.codes, len(self._evidence.corpus.rubric.classes))

    def rejected_and_kept_by_rule(self, votes: Votes) -> Rate | None:
        survey = self._evidence.review
        if not (survey.by_rule.any() and survey.measured and self.was_asked(votes)):
            return None
        rejected, accepted = np.zeros((2, len(survey.frame)), dtype=bool)
        rejected[self.lines] = votes.unsupported
        accepted[self.lines] = votes.supported
        rate, low, high, one_slip_away = survey.ruled
        return survey.share(Counted(rate & rejected, low & rejected, high & ~accepted, one_slip_away & rejected))

    def was_asked(self, votes: Votes) -> bool:
        drawn = self.comparison.weight > 0
        return bool(votes.asked[drawn].sum() >= _NEARLY_ALL * drawn.sum())

    def shared_with(self, *sides: Votes, with_failures: bool = False) -> Comparison:
        """Unless the judges read nearly all of it, only the texts count that the panel's own sample drew too."""
        counted = [votes.asked if with_failures else votes.judged for votes in sides]
        weight = self.comparison.weight * np.all(counted, axis=0)
        if all(map(self.was_asked, sides)):
            return replace(self.comparison, weight=weight)
        heaviest = self.comparison.heaviest * self._evidence.panel.survey.selection.heaviest
        return replace(self.comparison, weight=weight * self._panel_weight, heaviest=heaviest)


def calibrate(workspace: Workspace, judges: Sequence[str]) -> Calibration:
    labelled(workspace.corpus)
    evidence = workspace.evidence(judges)
    with workspace.opened() as store:
        return replace(calibration(evidence, store), notes=about_people(evidence))


def calibration(evidence: Evidence, store: Store) -> Calibration:
    by_name = {judge.name: judge for judge in judges_of(evidence.corpus)}
    sample = _PeoplesSample(evidence)
    certification = evidence.panel.certification
    chosen = [judge for judge in evidence.panel.by_row if judge.name in certification.floors]
    voters = [judge for judge in chosen if not judge.is_proxy and judge.name not in certification.failed]
    prices = {
        judge.name: 0.0 if judge.is_proxy else by_name[judge.name].cost_per_text(evidence.corpus, store)
        for judge in chosen
    }
    alone = {judge.name: sample.votes([judge]) for judge in chosen}
    of_voters = {judge.name: alone[judge.name] for judge in voters}
    together = sample.votes(voters)

    def accuracy(name: str, judges: Sequence[Answers], votes: Votes, own: Survey | None = None) -> Accuracy:
        result = _accuracy(name, votes, sample.shared_with(votes), total(prices[judge.name] for judge in judges))
        biases = (bias_of(survey, evidence) for survey in (own, _census(evidence.corpus, judges)) if survey)
        return replace(result, bias=next(filter(None, biases), result.bias))

    panel = accuracy("panel", voters, together, evidence.panel.survey) if voters else None
    needed = _needed(sample.comparison)
    unasked = [name for name, votes in of_voters.items() if not sample.was_asked(votes)]
    recommended = [] if needed else _recommended(sample, of_voters, prices)
    return Calibration(
        calibrated=evidence.calibrated,
        at_random=sample.comparison.texts,
        needed=needed,
        second_look=evidence.corpus.labels.count_rows(evidence.people.need_a_second_look),
        unasked=unasked,
        judges=[accuracy(judge.name, [judge], alone[judge.name]) for judge in chosen],
        panel=panel,
        bias_by_rule=sample.rejected_and_kept_by_rule(together) if voters else None,
        recommended=recommended,
        reliability=_reliability(evidence),
        conventions=_conventions(evidence, sample, voters, together),
        wordings=[
            _wording(sample, name, changed, sample.votes([earlier]), votes)
            for name, votes in alone.items()
            for changed, earlier in by_name[name].earlier_wordings(evidence.corpus, store)
        ],
        ok=not needed and bool(recommended or not voters),
    )


def _accuracy(name: str, votes: Votes, comparison: Comparison, cost_per_text: float | None = None) -> Accuracy:
    rejected = votes.unsupported
    return Accuracy(
        name,
        compared=comparison.texts,
        sensitivity=comparison.sensitivity(rejected),
        specificity=comparison.specificity(rejected),
        bias=comparison.gap(rejected, comparison.wrong),
        kappa=comparison.kappa(rejected),
        cost_per_1000=cost_per_text and 1000 * cost_per_text,
    )


def _on_every_label(corpus: Corpus, judges: Sequence[Answers]) -> Votes:
    labels = corpus.labels
    return count_votes([judge.take(labels.rows) for judge in judges], labels.code, len(corpus.rubric.classes))


def _census(corpus: Corpus, judges: Sequence[Answers]) -> Survey | None:
    """If they have read every row."""
    votes = _on_every_label(corpus, judges)
    if not votes.asked.all():
        return None
    return Survey(Selection(Design("panel"), Frame.of(corpus, ()), votes.asked, votes.asked), judges, votes)


def _needed(comparison: Comparison) -> int:
    """More answers at random, at the pace at which they have met wrong labels so far."""
    texts = comparison.texts
    wrong = len(np.unique(comparison.text[comparison.wrong & (comparison.weight > 0)]))
    for_wrong_labels = math.ceil((_ENOUGH_WRONG - wrong) * (texts + 1) / (wrong + 1))
    return max(0, ENOUGH_TO_CALIBRATE - texts, for_wrong_labels)


def _recommended(sample: _PeoplesSample, voters: Mapping[str, Votes], prices: Mapping[str, float | None]) -> list[str]:
    if not voters:
        return []
    names = list(voters)
    each = voters.values()
    comparison = sample.shared_with(*each, with_failures=True)  # a judge's failure counts against it
    if _needed(comparison):
        return []
    rejected = np.array([votes.unsupported for votes in each])
    answered = np.array([votes.judged for votes in each])
    panel = cheapest_good_panel(rejected, answered, [prices[name] for name in names], comparison)
    return [names[place] for place in panel]


def _reliability(evidence: Evidence) -> list[Bin]:
    """Rows were drawn by their p_wrong, so within a bin they need no weights."""
    answered, predicted = evidence.model.left_out()
    if not len(answered):
        return []
    versions = evidence.proxy_model.versions
    wrong = at(evidence.people.votes.share[versions.label[answered]], versions.code[answered]) < 0.5
    place = np.digitize(predicted, _BINS[1:-1])
    bins = []
    for i in np.unique(place):
        inside = place == i
        share = wrong[inside].mean()
        low, high = wilson(share, len(np.unique(evidence.corpus.source_keys[versions.row[answered[inside]]])))
        observed = Rate.of(share, float(low), float(high))
        bins.append(Bin(_BINS[i], _BINS[i + 1], int(inside.sum()), float(predicted[inside].mean()), observed))
    return bins


def _conventions(
    evidence: Evidence, sample: _PeoplesSample, voters: Sequence[Answers], votes: Votes
) -> list[Convention]:
    """From the voters' `votes` on the sample. Every answer counts here, however its row was chosen."""
    corpus = evidence.corpus
    names = corpus.rubric.names
    moved = votes.unsupported & (votes.best >= 0)
    by_rule = np.isin(sample.lines, np.flatnonzero(evidence.people.today.by_rule))
    everywhere = _on_every_label(corpus, voters)
    conventions = []
    for label, instead, kept, changed in habits(
        sample.codes, votes.best, moved, sample.comparison.wrong, by_rule, sample.comparison.text
    ):
        still_there = sample.lines[kept][sample.lines[kept] < len(corpus.labels)]
        examples = quoted_rows(corpus, corpus.labels.row[still_there[:_EXAMPLES]], names[instead])
        rows = everywhere.unsupported & (corpus.labels.code == label) & (everywhere.best == instead)
        conventions.append(Convention(names[label], names[instead], int(rows.sum()), len(kept), len(changed), examples))
    return sorted(conventions, key=lambda convention: (-convention.rows, -convention.kept))


def _wording(sample: _PeoplesSample, name: str, changed: str, before: Votes, after: Votes) -> Wording:
    comparison = sample.shared_with(before, after)
    gain = comparison.gap(after.unsupported == comparison.wrong, before.unsupported == comparison.wrong)
    return Wording(name, changed, _accuracy(name, before, comparison), _accuracy(name, after, comparison), gain)
