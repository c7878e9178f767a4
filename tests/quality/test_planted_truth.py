"""p_wrong, before and after answers, where it is known which labels are wrong."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import casekit
from tests.support import planted
from tests.support.sheets import answer, give_gold

SETTINGS = {"classes": planted.CLASSES, "columns": {"id": "id"}, "judges": [], "strip": False}


def vague(rows, flips):
    """Each word is of the text's own topic only three times in five, so that some doubt is always left."""
    rng = np.random.default_rng(0)
    frame = planted.corpus(rows, flips=flips)
    topics = np.where(rng.random((4, rows)) < 0.6, frame["truth"].tolist(), rng.choice(planted.CLASSES, (4, rows)))
    texts = [" ".join(rng.choice(planted.TOPICS[topic]) for topic in own) for own in topics.T]
    return frame.assign(text=[f"{text} at number {i}" for i, text in enumerate(texts)])


def erring(frame, seed):
    """A judge that guesses on a fifth of the texts."""
    rng = np.random.default_rng(seed)
    return frame["truth"].mask(rng.random(len(frame)) < 0.2, rng.choice(planted.CLASSES, len(frame)))


def p_wrong(frame, folder, **settings):
    folder.mkdir()
    return casekit.from_frame(frame, folder, **SETTINGS | settings).rows()["p_wrong"]


def test_texts_and_votes_together_rank_wrong_labels_better_than_either(tmp_path):
    frame = vague(600, flips=0.15)
    frame["model"] = erring(frame, seed=1)
    by_texts = p_wrong(frame, tmp_path / "alone")
    by_both = p_wrong(frame, tmp_path / "voted", judges=[{"name": "model", "column": "model"}])

    texts, votes, both = (
        roc_auc_score(frame["flipped"], doubt) for doubt in (by_texts, frame["model"] != frame["label"], by_both)
    )
    assert texts > 0.95
    assert both > max(texts, votes)


@pytest.mark.parametrize("flips", [0.05, 0.3])
def test_after_random_answers_p_wrong_is_the_share_of_wrong_labels_among_the_others(flips):
    frame = vague(1000, flips)
    study = casekit.from_frame(frame, **SETTINGS)
    answer(study, frame, rows=250)
    rows = study.rows().assign(wrong=frame["flipped"]).query("source != 'human'")

    thirds = rows.groupby(rows["p_wrong"].rank(method="first", pct=True).mul(3).apply(np.ceil))
    said, found = thirds["p_wrong"].mean(), thirds["wrong"].mean()
    assert rows["p_wrong"].mean() == pytest.approx(rows["wrong"].mean(), abs=0.03)
    # The prior, which was fitted to real texts, holds it back: in the worst third it says up to 0.1 too little.
    assert said.tolist() == pytest.approx(found.tolist(), abs=0.12)
    assert said.iloc[-1] > 4 * said.iloc[0], "one chance for all labels would be calibrated too"


def test_a_few_answers_reveal_an_error_that_is_made_every_time():
    frame = planted.corpus(400, yard=0.15).replace({"truth": {"Waste|Trees": "Trees"}})
    yard = frame["native"] == "Yard"
    answered = frame.index.isin([*frame.index[yard][:8], *frame.index[~yard][:30]])
    study = casekit.from_frame(frame, **SETTINGS)
    before = study.rows()["p_wrong"]
    give_gold(study, frame[answered])
    after = study.rows()["p_wrong"]

    assert before[yard].max() < 0.5 < after[yard & ~answered].min()
    assert after[~yard].max() < 0.5


def test_near_copies_with_one_wrong_label_do_not_vouch_for_each_other():
    frame = planted.corpus(300)
    letter = "oak maple stump by the old quarry gate, reported again by the keeper of the lodge on the northern side"
    frame.loc[:5, "text"] = [f"{letter} {ending}" for ending in ("today", "now", "too", "here", "sir", "still")]
    frame.loc[:5, "label"] = "Noise"
    study = casekit.from_frame(frame, **SETTINGS)
    model = study._workspace.evidence().class_model
    [left_out] = model.read(np.arange(6))
    [never_seen] = model.fitted_to(np.arange(300) >= 6).read(np.arange(6))

    assert left_out.shares == pytest.approx(never_seen.shares, abs=1e-4)
    assert set(study.rows()["p_wrong"].nlargest(6).index) == set(range(6))
