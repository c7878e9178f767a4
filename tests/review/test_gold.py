"""Gold answers from elsewhere."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import casekit
from tests.support import planted
from tests.support.sheets import answer

FRAME = planted.corpus(400, flips=0.2)
SETTINGS = {"classes": planted.CLASSES, "columns": {"id": "id"}, "judges": []}


def gold_file(rows):
    rows[["id"]].assign(gold=rows["truth"]).to_csv("gold.csv", index=False)
    return "gold.csv"


@pytest.mark.parametrize(("id_column", "header"), [(["id"], "gold"), ([], "Expert label")])
def test_init_points_to_the_corpuss_own_gold_which_settles_its_rows_and_gives_no_rate(cli, id_column, header):
    frame = FRAME[[*id_column, "text"]].assign(category=FRAME["label"], **{header: FRAME["truth"][:100].str.lower()})
    frame.loc[1, "text"] = ""
    frame.to_csv("rows.csv", index=False)
    assert "looks like gold" in " ".join(cli("init", "rows.csv", "--json")["notes"])
    config = casekit.load().corpus.config
    assert (config.columns.label, [judge.name for judge in config.judges], config.predictions) == (
        "category",
        ["local"],
        [],
    )

    wrong = FRAME["flipped"][:100].drop(1)
    option = ["--gold", header] if header != "gold" else []
    assert f"99 labels with gold, {wrong.sum()} differ from gold" in cli(
        "review", "--in", "rows.csv", *option, status=1
    )
    human, fixed = casekit.load().headline().human, casekit.load().fix().frame
    assert (human.measured, human.at_random, human.second_look) == (False, 0, 0)
    assert fixed["category"][wrong.index].tolist() == FRAME["truth"][wrong.index].tolist()


def test_gold_may_be_a_code_a_set_or_no_class(write):
    write(FRAME, **SETTINGS | {"classes": {name: {"code": 10 + k} for k, name in enumerate(planted.CLASSES)}})
    gold_file(FRAME[:5].assign(truth=["11.0", "Trees|Roads", '["Noise", "10"]', "[]", "NA"]))
    assert casekit.load().review_in("gold.csv") == 4
    acceptable = casekit.load().rows()["acceptable"][:4].map(list).tolist()
    assert acceptable == [["Trees"], ["Trees", "Roads"], ["Waste", "Noise"], []]


@pytest.mark.parametrize(
    ("last", "named"),
    [
        ({"id": "r999", "truth": "Waste"}, "r999"),
        ({"id": "r9", "truth": "Wast"}, "Wast"),
        ({"id": "r0", "truth": "[]"}, "two"),
    ],
)
def test_a_fault_is_named_and_nothing_is_stored(cli, write, last, named):
    write(FRAME, **SETTINGS)
    assert named in cli("review", "--in", gold_file(pd.concat([FRAME[:5], pd.DataFrame([last])])), "--random", status=2)
    assert casekit.load().headline().human is None


def test_random_gold_has_equal_chances_whatever_the_queue_drew_and_survives_fix(cli, write):
    write(FRAME, **SETTINGS)
    answer(casekit.load(), FRAME, rows=35)
    casekit.load().review_out("never-back.csv", rows=200, seed=1)
    rows = FRAME.sample(200, random_state=0)
    cli("review", "--in", gold_file(rows))
    assert casekit.load().headline().human.at_random == 35

    assert "of recorded labels differ from gold" in cli("review", "--in", "gold.csv", "--random")
    before = casekit.load().headline().human
    assert (before.gold, before.at_random, before.measured) == (True, 200, True)
    assert before.corrected.rate == pytest.approx(rows["flipped"].mean(), abs=0.005)

    fixed = casekit.load().fix()
    write(fixed.frame, **SETTINGS)
    assert casekit.load().headline().human.corrected.rate == pytest.approx(before.corrected.rate - fixed.changed / 400)


def test_its_interval_covers_when_texts_repeat_and_wrong_rows_were_picked_first(tmp_path):
    frame = pd.concat([FRAME, FRAME[FRAME["flipped"]][:8].loc[lambda rows: rows.index.repeat(12)]], ignore_index=True)
    frame, covered = frame.assign(id=frame.index), []
    for seed in range(30):
        (folder := tmp_path / str(seed)).mkdir()
        study = casekit.from_frame(frame, folder, **SETTINGS)
        study.review_in(gold_file(frame[frame["flipped"]][20:60]))
        study.review_in(gold_file(frame.sample(80, random_state=seed)), random=True)
        rate = study.headline().human.corrected
        covered.append(rate.low <= frame["flipped"].mean() <= rate.high)
    assert binom.cdf(np.sum(covered), 30, 0.92) > 0.05


def test_gold_whose_texts_belong_to_other_ids_is_refused(write):
    write(FRAME, **SETTINGS)
    FRAME[["text"]][:60].assign(id=FRAME["id"][60:120].to_numpy(), gold=FRAME["truth"]).to_csv("gold.csv", index=False)
    with pytest.raises(casekit.InputError, match="belong to other ids"):
        casekit.load().review_in("gold.csv", random=True)
    assert casekit.load().headline().human is None


def test_the_same_random_gold_after_fix_keeps_its_rate(write):
    write(FRAME, **SETTINGS)
    casekit.load().review_in(gold_file(FRAME[:100]), random=True)
    write(casekit.load().fix().frame, **SETTINGS)
    rate = casekit.load().headline().human.corrected
    casekit.load().review_in("gold.csv", random=True)
    assert rate.rate > 0.1 and casekit.load().headline().human.corrected == rate
    with pytest.raises(casekit.InputError, match="corrected since"):
        casekit.load().review_in(gold_file(FRAME[:120]), random=True)
