"""Mistakes, house rules and both together: three rates from one sample."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.product.coverage import File, simulated
from benchmarks.product.stand_in import StandIn
from casekit.evidence.surveys import beside_mistakes
from casekit.store.log import FITS, RULE, SECOND_LOOK, Answer

ROWS = 600


def planted(mistakes, rules, rows=ROWS):
    """The proxy knows the mistakes, and is blind to the house rules, as one that learns from the filing is."""
    frame = simulated(mistakes, "good", rows).frame
    rule = ~frame["wrong"] & (np.random.default_rng(0).random(rows) < rules)
    return File(frame.assign(rule=rule))


class Reviewer(StandIn):
    """A slip presses any other key. `reasons` is what is stored for a label that fits, and for a house rule."""

    def __init__(self, file, seed, slips=0.0, reasons=(FITS, RULE)):
        super().__init__(*file.for_review, seed)
        self.file, self.slips, self.reasons = file, slips, reasons

    def ask(self, texts):
        """Blind. Returns the labels that were rejected."""
        labels, frame = self.record_assignment(texts), self.file.frame
        rejects = (frame["wrong"] | frame["rule"]).to_numpy()[labels] != (self._rng.random(len(labels)) < self.slips)
        self.blind(labels, lambda place, label: ("other",) if rejects[place] else (label,))
        return labels[rejects]

    def blind(self, labels, ticks):
        names, known = tuple(self._corpus.rubric.names), enumerate(self._known(labels))
        self._add([Answer("one", text, ticks(i, label), names, None, "measure", None) for i, (text, label, _) in known])

    def look(self, labels, why=SECOND_LOOK, key=None):
        """Key 0 says that it fits, 1 that it is a house rule, and 2 changes it."""
        frame = self.file.frame
        keys = (frame["rule"] + 2 * frame["wrong"]).to_numpy()[labels] if key is None else key
        keys = (keys + (self._rng.random(len(labels)) < self.slips) * self._rng.integers(1, 3, len(labels))) % 3
        answers = []
        for (text, label, _), pressed in zip(self._known(labels), keys, strict=True):
            chosen, reason = ("other", None) if pressed == 2 else (label, self.reasons[pressed])
            answers.append(Answer("one", text, (chosen,), (label, chosen), label, why, None, reason=reason))
        self._add(answers)

    @property
    def beside(self):
        return beside_mistakes(self.people, self.review)

    def covered(self):
        wrong, rule = self.file.frame[["wrong", "rule"]].mean()
        beside = self.beside
        assert beside.unsupported.rate == pytest.approx(self.rate.rate + beside.by_rule.rate)
        pairs = (self.rate, wrong), (beside.by_rule, rule), (beside.unsupported, wrong + rule)
        return [rate.low - 1e-9 <= truth <= rate.high + 1e-9 for rate, truth in pairs]


def careful(file, seed):
    (reviewer := Reviewer(file, seed)).look(reviewer.ask(60))
    return reviewer


def erring(file, seed):
    (reviewer := Reviewer(file, seed, slips=1 / 20)).look(reviewer.ask(len(file.frame) // 2))
    return reviewer


def pending(file, seed):
    (reviewer := Reviewer(file, seed)).look(reviewer.ask(150)[::2])
    return reviewer


def without_reasons(file, seed):
    (reviewer := Reviewer(file, seed, reasons=(None, None))).look(reviewer.ask(150))
    return reviewer


def picked(file, seed):
    """After the sample, half of the unsupported labels that are left are found and decided."""
    reviewer = careful(file, seed)
    left = ~reviewer.people.votes.judged & (file.frame["wrong"] | file.frame["rule"])
    reviewer.look(np.flatnonzero(left)[::2], "fix")
    return reviewer


def fixed(file, seed):
    reviewer, frame = picked(file, seed), file.frame
    changed = reviewer.people.votes.unsupported
    reviewer.file = File(frame.assign(label=frame["label"].mask(changed, "other"), wrong=frame["wrong"] & ~changed))
    reviewer.go_on_with(*reviewer.file.for_review)
    reviewer.look(reviewer.ask(40))
    return reviewer


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("review", "mistakes", "rules"),
    [
        slow(careful, 0.1, 0.01),
        (erring, 0.01, 0.2),
        slow(erring, 0.2, 0.01),
        slow(pending, 0.03, 0.1),
        slow(without_reasons, 0.03, 0.1),
        slow(picked, 0.03, 0.1),
        slow(fixed, 0.1, 0.1),
    ],
)
def test_all_three_intervals_cover(review, mistakes, rules):
    file, seeds = planted(mistakes, rules), 40
    hits = np.sum([review(file, seed).covered() for seed in range(seeds)], axis=0)
    assert (binom.cdf(hits, seeds, 0.95) > 0.02).all(), hits


def test_with_every_label_answered_the_three_are_exact():
    file = planted(0.05, 0.2)
    (reviewer := Reviewer(file, 0)).look(reviewer.ask(ROWS))
    wrong, rule = file.frame[["wrong", "rule"]].mean()
    for rate, truth in zip([reviewer.rate, *reviewer.beside], [wrong, rule, wrong + rule, 0], strict=True):
        assert (rate.low, rate.rate, rate.high) == pytest.approx((truth,) * 3)


def test_a_keep_with_no_reason_counts_in_high_alone_and_as_a_slip():
    file = planted(0.05, 0.2)
    earlier = without_reasons(file, 0)
    (today := Reviewer(file, 0)).look(today.ask(150))
    assert earlier.beside.by_rule.rate == 0 and earlier.beside.by_rule.high >= today.beside.by_rule.high
    assert today.review.slips == 0 < earlier.review.slips
    assert today.rate == replace(earlier.review, slips=0).overall.unsupported


def test_a_label_accepted_blind_and_later_kept_by_rule_stands_for_no_other():
    reviewer = careful(planted(0.05, 0.1), 0)
    before = reviewer.beside.by_rule.rate
    reviewer.look(np.flatnonzero(reviewer.people.today.blind.supported)[:6], "fix", key=1)
    assert reviewer.beside.by_rule.rate == pytest.approx(before + 6 / ROWS)


def test_a_text_that_says_too_little_is_no_slip():
    reviewer = Reviewer(planted(0.001, 0), 0)
    labels = reviewer.record_assignment(ROWS)
    reviewer.blind(labels, lambda place, label: None if place < 6 else () if place < 18 else (label,))
    reviewer.look(labels[6:18], key=0)
    assert (reviewer.beside.too_little.rate, reviewer.review.slips) == (pytest.approx(18 / ROWS), 0)
    assert (reviewer.rate.rate, reviewer.rate.high) == (0, pytest.approx(6 / ROWS))
