"""Which classes are one, and which have an unclear boundary, on planted scores."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from casekit.quality.name_words import name_words
from casekit.taxonomy.overlap import merge_groups, pairs


def found(names, sizes, topics, confusion=0.0, both=None, trusted=True, codes=()):
    """The pairs by their names. Classes that share a topic have the same texts, and `confusion` blurs all topics."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(len(names)), sizes)
    same_topic = np.equal.outer(np.array(topics)[labels], topics)
    scores = same_topic + rng.normal(0, 0.05 + confusion, same_topic.shape)
    sets = csr_array(same_topic.astype(int))
    if both:
        sets = csr_array(
            np.maximum(same_topic, np.isin(labels, both)[:, None] * np.isin(range(len(names)), both)).astype(int)
        )
    own = pairs(names, labels, csr_array(scores), sets, np.full(len(labels), trusted), codes)
    return {(names[pair.a], names[pair.b]): pair for pair in own}


@pytest.mark.parametrize(
    ("a", "b"), [("Wrist", "Hand (not wrist)"), ("Ward 1", "Ward 2"), ("Hazardous waste", "Non-hazardous waste")]
)
def test_a_negation_or_a_number_makes_another_name(a, b):
    assert not name_words(a) <= name_words(b)


def test_order_plurals_and_fillers_make_no_other_name():
    assert name_words("Grass (Overgrown)") == name_words("overgrown_grass")
    assert name_words("Trees and limbs") == name_words("Limb/Tree")


def test_classes_with_the_same_texts_are_duplicates_whatever_their_names():
    own = found(["Lamp", "Lighting", "Noise"], [150, 300, 300], topics=[0, 0, 1])
    assert [names for names, pair in own.items() if pair.duplicate] == [("Lamp", "Lighting")]


def test_the_same_words_are_no_duplicate_if_the_texts_differ():
    own = found(["Euro to dollar", "Dollar to euro"], [50, 60], topics=[0, 1])
    assert not any(pair.duplicate or pair.blurred for pair in own.values())


def test_a_few_rows_are_no_ground_for_a_merge():
    own = found(["Lamp", "Lighting", "Noise"], [6, 300, 300], topics=[0, 0, 1])
    assert not any(pair.duplicate for pair in own.values())


def test_texts_that_often_read_like_the_other_class_blur_a_boundary_and_merge_nothing():
    [pair] = found(["Parks", "Trees"], [200, 300], topics=[0, 1], confusion=1.3).values()
    assert pair.blurred and not pair.duplicate


@pytest.mark.parametrize("trusted", [True, False])
def test_only_a_panel_or_people_can_show_that_texts_fit_both(trusted):
    [pair] = found(["Waste", "Trees"], [40, 60], topics=[0, 1], both=[0, 1], trusted=trusted).values()
    assert len(pair.torn) == (100 if trusted else 0)


def test_three_spellings_of_a_class_all_join_the_largest():
    names = ["Grass (Overgrown)", "Overgrown grass", "overgrown_grass", "Noise"]
    own = found(names, [20, 40, 300, 100], topics=[0, 0, 0, 1])
    [(target, joining)] = merge_groups([pair for pair in own.values() if pair.duplicate]).items()
    assert (target, sorted(pair.a for pair in joining)) == (2, [0, 1])


@pytest.mark.parametrize("names", [["Other clerks", "Clerks"], ["Clerk", "Clerks"]])
def test_a_codebooks_classes_are_merged_only_on_their_texts(names):
    def merges(sizes, codes):
        return any(pair.duplicate for pair in found(names, sizes, topics=[0, 0], codes=codes).values())

    assert merges([2, 300], codes=()) and not merges([2, 300], codes=["419", "411"])
    assert merges([150, 300], codes=["419", "411"])
