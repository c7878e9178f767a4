"""What a screen and practice together say of a recorded label."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from casekit.analysis.answers import Answers, State
from casekit.analysis.label_features import DOUBT, Feature, label_features
from casekit.analysis.practice import Scored
from casekit.analysis.sets import one_hot

SNOW, SIDEWALKS, TREES = range(3)
# A view of one text, as a screen's support or as practice's scores for the three classes.
LIKE_SNOW = [0.9, 0.06, 0.04]
LIKE_SIDEWALKS = [0.06, 0.9, 0.04]


def screen_with(support):
    support = np.array(support)
    state = np.full(len(support), State.ANSWERED)
    return Answers("screen", "local", state, csr_array(support > 0.5, dtype=np.int32), support=support)


def features_of(labels, practice, screen=None, all_labels=None):
    labels, scores = np.array(labels), np.array(practice)
    recorded = one_hot(labels, scores.shape[1]) if all_labels is None else csr_array(all_labels)
    blocks = [Scored(np.arange(len(labels)), scores)]
    return label_features(screen and screen_with(screen), blocks, labels, recorded)


def test_doubt_is_highest_where_both_speak_against_the_label():
    features = features_of(
        [SNOW] * 4,
        screen=[LIKE_SNOW, LIKE_SIDEWALKS, LIKE_SNOW, LIKE_SIDEWALKS],
        practice=[LIKE_SNOW, LIKE_SNOW, LIKE_SIDEWALKS, LIKE_SIDEWALKS],
    )

    neither, only_screen, only_practice, both = features.log_odds

    assert neither < only_screen < both
    assert neither < only_practice < both


def test_the_log_odds_are_a_weighted_sum_of_the_named_features():
    features = features_of([0], screen=[[0.2] * 10], practice=[[0.3, 0.7] + [0] * 8])
    row = features.values[0]

    log_odds = (
        DOUBT.intercept
        + DOUBT.screen_against * row[Feature.SCREEN_AGAINST]
        + DOUBT.practice_for * row[Feature.PRACTICE_FOR]
        + DOUBT.rival_lead * row[Feature.RIVAL_LEAD]
        + DOUBT.crowding * row[Feature.CROWDING]
    )

    assert features.log_odds[0] == pytest.approx(log_odds)


def test_a_screen_that_cannot_tell_the_classes_apart_counts_for_nothing():
    labels = [SNOW, SIDEWALKS] * 200
    practice = [LIKE_SNOW, LIKE_SIDEWALKS] * 200
    guesses = np.random.default_rng(0).random((400, 3)).tolist()

    assert features_of(labels, practice, guesses).log_odds == pytest.approx(features_of(labels, practice).log_odds)


@pytest.mark.parametrize(("classes", "crowding"), [(3, 0), (5, 0), (10, np.log(2)), (1000, 3)])
def test_a_rivals_lead_counts_for_more_among_many_classes(classes, crowding):
    row = features_of([0], practice=[[0.3, 0.7] + [0] * (classes - 2)]).values[0]

    assert row[Feature.CROWDING] == pytest.approx(crowding)
    assert row[Feature.RIVAL_LEAD] == pytest.approx((0.7 - 0.3) * crowding)


def test_a_screen_that_rejects_a_whole_class_is_hardly_believed():
    practice = [LIKE_SNOW] * 20
    rejects_one = features_of([SNOW] * 20, practice, screen=[LIKE_SIDEWALKS] + [LIKE_SNOW] * 19)
    rejects_all = features_of([SNOW] * 20, practice, screen=[LIKE_SIDEWALKS] * 20)

    assert rejects_all.values[0, Feature.SCREEN_AGAINST] < rejects_one.values[0, Feature.SCREEN_AGAINST] / 10


def test_without_a_screen_practice_speaks_alone():
    features = features_of([SNOW, SNOW], practice=[LIKE_SNOW, LIKE_SIDEWALKS])

    assert features.log_odds[0] < features.log_odds[1]


def test_practice_confirms_its_first_class_or_one_with_a_large_share():
    first, large_second, small_second = [0.3, 0.2, 0.2], [0.4, 0.6, 0], [0.3, 0.7, 0]

    features = features_of([SNOW] * 3, practice=[first, large_second, small_second])

    assert features.confirmed.tolist() == [True, True, False]
    assert features.usual.tolist() == [SNOW, SIDEWALKS, SIDEWALKS]


def test_another_recorded_label_of_the_row_is_neither_a_rival_nor_a_suggestion():
    only_snow, snow_and_sidewalks = [1, 0, 0], [1, 1, 0]

    features = features_of([SNOW, SNOW], [LIKE_SIDEWALKS] * 2, all_labels=[only_snow, snow_and_sidewalks])

    assert features.confirmed.tolist() == [False, True]
    assert features.suggested.tolist() == [SIDEWALKS, TREES]


def test_expected_votes_are_the_mean_of_both_in_row_order_without_negligible_shares():
    labels = np.array([SNOW, SNOW])
    last_row_first = [Scored(np.array([1]), np.array([LIKE_SIDEWALKS])), Scored(np.array([0]), np.array([LIKE_SNOW]))]

    features = label_features(screen_with([[0.7, 0.2, 0.02]] * 2), last_row_first, labels, one_hot(labels, 3))

    assert features.expected.toarray() == pytest.approx(np.array([[0.8, 0.13, 0], [0.38, 0.55, 0]]), abs=1e-6)
