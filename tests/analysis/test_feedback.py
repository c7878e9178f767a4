"""What a few answered rows teach about the others."""

import numpy as np
import pytest

from casekit.analysis.doubt import label_features
from casekit.analysis.feedback import fit_feedback
from casekit.analysis.practice import Scored
from casekit.analysis.sets import one_hot

SNOW, SIDEWALKS, TREES = range(3)
# Three topics of 40 texts. Two are filed under Snow, and nothing but an answer can tell which of them belongs there.
PLOUGHING, SHOVELLING, BRANCHES = np.arange(120).reshape(3, 40)
LABELS = np.repeat([SNOW, SNOW, TREES], 40)
EMBEDDINGS = np.repeat(np.eye(3, 8), 40, axis=0) + np.random.default_rng(0).normal(0, 0.05, (120, 8))


def before_answers():
    practice = [Scored(np.arange(120), 0.1 + 0.7 * np.eye(3)[LABELS])]
    return label_features(None, practice, LABELS, one_hot(LABELS, 3))


def after(*answers):
    """Each of `answers` is some rows, and the one class that was accepted for them."""
    rows = np.concatenate([rows for rows, _ in answers])
    accepted = np.concatenate([np.full(len(rows), accepted) for rows, accepted in answers])
    return fit_feedback(before_answers(), LABELS, rows, one_hot(accepted, 3), EMBEDDINGS[rows])


def doubt(model, rows):
    return model.doubt(rows, EMBEDDINGS[rows])


def test_rejections_spread_to_similar_texts_and_not_to_the_rest_of_the_class():
    model = after((PLOUGHING[:10], SNOW), (SHOVELLING[:10], SIDEWALKS))

    assert doubt(model, SHOVELLING[10:]).min() > 0.8
    assert doubt(model, PLOUGHING[10:]).max() < 0.2


def test_similar_texts_are_expected_to_get_the_class_that_the_answers_chose():
    model = after((PLOUGHING[:10], SNOW), (SHOVELLING[:10], SIDEWALKS))
    unanswered = np.array([PLOUGHING[-1], SHOVELLING[-1]])

    votes = model.expected_votes(unanswered, EMBEDDINGS[unanswered])

    assert votes == pytest.approx(np.eye(3)[[SNOW, SIDEWALKS]], abs=0.2)
    assert votes.min() >= 0 and votes.max() <= 1


def test_answers_that_accept_the_labels_lower_the_doubt():
    model = after((PLOUGHING[:10], SNOW), (BRANCHES[:10], TREES))

    assert (doubt(model, PLOUGHING[10:]) < before_answers().doubt[PLOUGHING[10:]]).all()


def test_many_rejections_say_more_than_one():
    one, many = (after((SHOVELLING[:count], SIDEWALKS)) for count in (1, 10))
    unanswered = SHOVELLING[10:]

    assert before_answers().doubt[unanswered].mean() < doubt(one, unanswered).mean() < doubt(many, unanswered).mean()


def test_a_label_with_no_answer_gets_no_effect_of_its_own():
    model = after((SHOVELLING[:10], SIDEWALKS))

    assert model.by_label[SNOW] > 0
    assert model.by_label[TREES] == 0
    assert doubt(model, BRANCHES).max() < doubt(model, SHOVELLING[10:]).min()


def test_the_order_of_the_answers_changes_nothing():
    accepted, rejected = (PLOUGHING[:10], SNOW), (SHOVELLING[:10], SIDEWALKS)
    rows = np.arange(120)

    assert doubt(after(accepted, rejected), rows) == pytest.approx(doubt(after(rejected, accepted), rows), abs=1e-4)
