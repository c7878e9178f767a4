"""What a proxy and the out-of-sample model together say of a recorded label."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from casekit.quality.class_model import Reading
from casekit.quality.label_features import Feature, label_features
from casekit.stats.answers import Answers, State
from casekit.stats.sets import one_hot

SNOW, SIDEWALKS, TREES = range(3)
# A view of one text, as a proxy's support or as the out-of-sample model's scores for the three classes.
LIKE_SNOW = [0.9, 0.06, 0.04]
LIKE_SIDEWALKS = [0.06, 0.9, 0.04]


def proxy_with(support):
    support = np.array(support)
    state = np.full(len(support), State.ANSWERED)
    return Answers("screen", "local", state, csr_array(support > 0.5, dtype=np.int32), support=support)


def reading(rows, shares):
    return Reading(np.array(rows), np.array(shares), np.array(shares))


def features_of(labels, out_of_sample, proxy=None, all_labels=None):
    labels, scores = np.array(labels), np.array(out_of_sample)
    recorded = one_hot(labels, scores.shape[1]) if all_labels is None else csr_array(all_labels)
    blocks = [reading(range(len(labels)), scores)]
    return label_features(proxy and proxy_with(proxy), blocks, labels, recorded)


def test_p_wrong_is_highest_where_both_speak_against_the_label():
    features = features_of(
        [SNOW] * 4,
        proxy=[LIKE_SNOW, LIKE_SIDEWALKS, LIKE_SNOW, LIKE_SIDEWALKS],
        out_of_sample=[LIKE_SNOW, LIKE_SNOW, LIKE_SIDEWALKS, LIKE_SIDEWALKS],
    )

    neither, only_proxy, only_out_of_sample, both = features.log_odds

    assert neither < only_proxy < both
    assert neither < only_out_of_sample < both


def test_planted_slips_come_first_although_the_proxy_misreads_a_whole_class():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=600)
    slipped = rng.random(600) < 0.1
    labels = np.where(slipped, (truth + rng.integers(1, 3, 600)) % 3, truth)
    read_as = np.where(truth == SNOW, SIDEWALKS, truth)

    def views(classes):
        return np.array([rng.dirichlet(1 + 8 * np.eye(3)[k]) for k in classes]).tolist()

    worst = np.argsort(-features_of(labels, views(truth), views(read_as)).log_odds)[: slipped.sum()]

    assert slipped[worst].mean() > 0.85


def test_a_proxy_that_cannot_tell_the_classes_apart_counts_for_nothing():
    labels = [SNOW, SIDEWALKS] * 200
    out_of_sample = [LIKE_SNOW, LIKE_SIDEWALKS] * 200
    guesses = np.random.default_rng(0).random((400, 3)).tolist()

    assert features_of(labels, out_of_sample, guesses).log_odds == pytest.approx(
        features_of(labels, out_of_sample).log_odds
    )


def test_a_rivals_lead_counts_for_more_among_many_classes():
    def gap(classes):
        rest = [0] * (classes - 2)
        behind, ahead = features_of([0, 0], [[0.3, 0.7, *rest], [0.7, 0.3, *rest]]).log_odds
        return behind - ahead

    assert 0 < gap(3) < gap(30)


def test_a_proxy_that_rejects_a_whole_class_is_hardly_believed():
    out_of_sample = [LIKE_SNOW] * 20
    rejects_one = features_of([SNOW] * 20, out_of_sample, proxy=[LIKE_SIDEWALKS] + [LIKE_SNOW] * 19)
    rejects_all = features_of([SNOW] * 20, out_of_sample, proxy=[LIKE_SIDEWALKS] * 20)

    assert rejects_all.values[0, Feature.PROXY_AGAINST] < rejects_one.values[0, Feature.PROXY_AGAINST] / 10


def test_without_a_proxy_the_out_of_sample_model_speaks_alone():
    features = features_of([SNOW, SNOW], out_of_sample=[LIKE_SNOW, LIKE_SIDEWALKS])

    assert features.log_odds[0] < features.log_odds[1]


def test_the_out_of_sample_model_confirms_its_first_class_or_one_with_a_large_share():
    first, large_second, small_second = [0.3, 0.2, 0.2], [0.4, 0.6, 0], [0.3, 0.7, 0]

    features = features_of([SNOW] * 3, out_of_sample=[first, large_second, small_second])

    assert features.confirmed.tolist() == [True, True, False]
    assert features.usual.tolist() == [SNOW, SIDEWALKS, SIDEWALKS]


def test_another_recorded_label_of_the_row_is_neither_a_rival_nor_a_suggestion():
    only_snow, snow_and_sidewalks = [1, 0, 0], [1, 1, 0]

    features = features_of([SNOW, SNOW], [LIKE_SIDEWALKS] * 2, all_labels=[only_snow, snow_and_sidewalks])

    assert features.confirmed.tolist() == [False, True]
    assert features.suggested.tolist() == [SIDEWALKS, TREES]


def test_expected_votes_are_the_mean_of_both_in_row_order_without_negligible_shares():
    labels = np.array([SNOW, SNOW])
    last_row_first = [reading([1], [LIKE_SIDEWALKS]), reading([0], [LIKE_SNOW])]

    features = label_features(proxy_with([[0.7, 0.2, 0.02]] * 2), last_row_first, labels, one_hot(labels, 3))

    assert features.expected.toarray() == pytest.approx(np.array([[0.8, 0.13, 0], [0.38, 0.55, 0]]), abs=1e-6)
