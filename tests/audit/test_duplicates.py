"""Near-copies are reported, and never vouch for each other."""

import numpy as np
import pandas as pd

import casekit
from casekit.corpus.keys import keys_of
from casekit.corpus.near_copies import near_copy_groups
from tests.support import planted


def groups(texts):
    return near_copy_groups(pd.Series(texts, dtype="str"), keys_of(texts)).tolist()


def test_texts_are_grouped_by_their_wording_in_any_order_and_script():
    texts = [
        "The oak by the school has split.",
        "the oak by the school has split! Urgent",
        "The pipe by the gym leaks.",
    ]
    texts += ["学校旁边的大树已经裂开了", "学校旁边的大树已经裂开了，请快点", "...", "!!!", "..."]
    assert groups(texts) == [0, 0, 2, 3, 3, 5, 6, 5]
    assert groups(texts[::-1]) == [0, 1, 0, 3, 3, 5, 6, 6]


def test_a_form_that_all_texts_share_makes_no_copies():
    assert groups([f"I would like to report the following problem near my home: {i}" for i in range(200)]) == [
        *range(200)
    ]


def test_misfiled_near_copies_do_not_vouch_for_each_other_and_are_reported():
    frame = planted.corpus(200).assign(split="train")
    text = "the old oak trunk by the school gate is leaning over the path"
    copies = pd.DataFrame({"text": [f"{text} {word}" for word in ["again", "now", "today", "still", "badly", ""]]})
    copies = copies.assign(label=["Noise"] * 5 + ["Trees"], truth="Trees", split=["test"] + ["train"] * 5)
    study = casekit.from_frame(
        pd.concat([frame, copies], ignore_index=True), **planted.PLAIN, columns={"split": "split"}
    )

    usual = study._workspace.evidence().proxy_model.features.usual[200:]
    assert np.array(planted.CLASSES)[usual].tolist() == ["Trees"] * 6
    duplicates = study.audit().duplicates
    assert (duplicates.conflicting, duplicates.across_splits) == (1, 1)
    assert study.rows()["duplicate_group"][200:].tolist() == [duplicates.groups] * 6
