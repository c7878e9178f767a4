"""What a few answered rows teach about the others."""

import numpy as np
import pytest
from scipy.special import expit

from casekit.quality.class_model import Reading
from casekit.quality.kernel_ridge import Kernel, KernelRidge
from casekit.quality.label_features import label_features
from casekit.quality.refit import Prior, Refit
from casekit.stats.sets import one_hot

SNOW, SIDEWALKS, TREES = range(3)
# Three topics of 40 texts. Two are filed under Snow, and nothing but an answer can tell which of them belongs there.
PLOUGHING, SHOVELLING, BRANCHES = np.arange(120).reshape(3, 40)
LABELS = np.repeat([SNOW, SNOW, TREES], 40)
EMBEDDINGS = np.repeat(np.eye(3, 8), 40, axis=0) + np.random.default_rng(0).normal(0, 0.05, (120, 8))


def before_answers():
    shares = 0.1 + 0.7 * np.eye(3)[LABELS]
    features = label_features(None, [Reading(np.arange(120), shares, shares.copy())], LABELS, one_hot(LABELS, 3))
    nobody = np.zeros(120, dtype=bool)
    return Prior(LABELS, features.log_odds, features.values, features.expected, features.suggested, nobody, nobody)


def after(*answers):
    """Each of `answers` is some rows, and the one class that was accepted for them."""
    rows = np.concatenate([rows for rows, _ in answers])
    accepted = np.concatenate([np.full(len(rows), accepted) for rows, accepted in answers])
    return Refit.fit(before_answers().take(rows), EMBEDDINGS[rows], one_hot(accepted, 3), accepted != LABELS[rows])


def p_wrong(model, rows):
    return model.p_wrong(before_answers().take(rows), EMBEDDINGS[rows])


def test_rejections_spread_to_similar_texts_and_not_to_the_rest_of_the_class():
    model = after((PLOUGHING[:10], SNOW), (SHOVELLING[:10], SIDEWALKS))

    assert p_wrong(model, SHOVELLING[10:]).min() > 0.8
    assert p_wrong(model, PLOUGHING[10:]).max() < 0.2


def test_similar_texts_are_expected_to_get_the_class_that_the_answers_chose():
    model = after((PLOUGHING[:10], SNOW), (SHOVELLING[:10], SIDEWALKS))
    unanswered = np.array([PLOUGHING[-1], SHOVELLING[-1]])

    votes = model.expected(before_answers().take(unanswered), EMBEDDINGS[unanswered])

    assert votes == pytest.approx(np.eye(3)[[SNOW, SIDEWALKS]], abs=0.2)
    assert votes.min() >= 0 and votes.max() <= 1


def test_answers_that_accept_the_labels_lower_the_doubt():
    model = after((PLOUGHING[:10], SNOW), (BRANCHES[:10], TREES))

    assert (p_wrong(model, PLOUGHING[10:]) < expit(before_answers().log_odds[PLOUGHING[10:]])).all()


def test_many_rejections_say_more_than_one():
    one, many = (after((SHOVELLING[:count], SIDEWALKS)) for count in (1, 10))
    unanswered = SHOVELLING[10:]

    assert (
        expit(before_answers().log_odds[unanswered]).mean()
        < p_wrong(one, unanswered).mean()
        < p_wrong(many, unanswered).mean()
    )


def test_a_label_with_no_answer_gets_no_effect_of_its_own():
    model = after((SHOVELLING[:10], SIDEWALKS))

    assert model.by_label[SNOW] > 0
    assert model.by_label[TREES] == 0
    assert p_wrong(model, BRANCHES).max() < p_wrong(model, SHOVELLING[10:]).min()


def test_the_order_of_the_answers_changes_nothing():
    accepted, rejected = (PLOUGHING[:10], SNOW), (SHOVELLING[:10], SIDEWALKS)
    rows = np.arange(120)

    assert p_wrong(after(accepted, rejected), rows) == pytest.approx(p_wrong(after(rejected, accepted), rows), abs=1e-4)


def test_a_label_that_is_left_out_owes_little_to_its_own_answer():
    slipped = after((PLOUGHING[:1], TREES), (PLOUGHING[1:20], SNOW), (BRANCHES[:20], TREES))

    assert slipped.left_out[0] < 0.2


@pytest.mark.parametrize("near", [0, 2])
def test_leaving_a_row_out_in_closed_form_is_fitting_without_it(near):
    rng = np.random.default_rng(near)
    features, targets, others = rng.normal(size=(30, 5)), rng.normal(size=(30, 2)), rng.normal(size=(4, 5))
    kernel = Kernel(penalty=1.5, shared=0.5, near=near)
    ridge = KernelRidge.fit(kernel, features, targets)
    rest = features[1:] - ridge.centre
    dual = np.linalg.solve(kernel(rest, rest) + 1.5 * np.eye(29), targets[1:])

    assert ridge.left_out[0] == pytest.approx((kernel(features[:1] - ridge.centre, rest) @ dual)[0], abs=1e-4)
    assert ridge.predict_without(others, np.zeros(4, int)) == pytest.approx(
        kernel(others - ridge.centre, rest) @ dual, abs=1e-4
    )
    assert ridge.predict_without(others, np.full(4, -1)) == pytest.approx(ridge.predict(others), abs=1e-4)
