"""Gold answers from elsewhere."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import casekit
from tests.support import planted
from tests.support.sheets import answer, give_gold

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


def test_gold_finds_a_row_whose_id_is_blank_by_the_id_that_it_was_given():
    study = casekit.from_frame(FRAME.assign(id=FRAME["id"].replace("r0", "")), **SETTINGS)
    assert study.review_in(gold_file(FRAME[:1].assign(id=study.rows()["id"][0]))) == 1


def coded_thrice(rows=150):
    """Each id has three codings, of which the first is right."""
    frame = planted.corpus(rows)
    wrong = frame["truth"].map(dict(zip(planted.CLASSES, np.roll(planted.CLASSES, 1).tolist(), strict=True)))
    later = frame.assign(label=wrong.where(frame.index % 4 == 0, frame["truth"]))
    codings = [frame.assign(coder="a"), later.assign(coder="b"), later.assign(coder="c")]
    return pd.concat(codings).sort_index(kind="stable").reset_index(drop=True)


@pytest.mark.parametrize("columns", [{"id": "id", "coder": "coder"}, {"coder": "coder"}])
def test_gold_reaches_every_coding(columns):
    frame = coded_thrice()
    study = casekit.from_frame(frame, **SETTINGS | {"columns": columns})
    first = frame.drop_duplicates("id")
    assert study.review_in(gold_file(first if "id" in columns else first.assign(id=first.index + 1))) == 150
    assert study.headline().human.differ_from_gold == (frame["label"] != frame["truth"]).sum()
    assert study.fix().frame["label"].tolist() == frame["truth"].tolist()


def test_the_codings_of_an_id_are_one_observation_in_a_random_sample(tmp_path):
    frame = coded_thrice(400)
    rates = []
    for seed in range(20):
        (folder := tmp_path / str(seed)).mkdir()
        study = casekit.from_frame(frame, folder, **SETTINGS | {"columns": {"id": "id", "coder": "coder"}})
        study.review_in(gold_file(frame.drop_duplicates("id").sample(60, random_state=seed)), random=True)
        rates.append(study.headline().human.corrected)
    assert np.mean([rate.rate for rate in rates]) == pytest.approx(1 / 6, abs=0.025)
    assert binom.cdf(sum(rate.low <= 1 / 6 <= rate.high for rate in rates), 20, 0.95) > 0.05
    assert np.mean([rate.width for rate in rates]) > 0.13  # 60 ids give 0.135, and 180 separate rows would give 0.10


@pytest.mark.parametrize(
    ("rows", "named"), [(1, "1 row further down"), (-1, "1 row further up"), (2, "2 rows further")]
)
@pytest.mark.parametrize("coders", [False, True])
def test_gold_whose_ids_are_off_is_refused(cli, write, rows, named, coders):
    frame = coded_thrice() if coders else FRAME
    write(frame, **SETTINGS | {"columns": {"id": "id"} | ({"coder": "coder"} if coders else {})})
    once = frame.drop_duplicates("id")
    off = once.assign(id=once["id"].shift(rows)).dropna().sample(30, random_state=0)
    assert named in " ".join(cli("review", "--in", gold_file(off), "--random", status=2).split())
    assert casekit.load().headline().human is None


def test_ids_that_are_off_show_although_most_rows_are_left_out():
    frame = FRAME.assign(text=FRAME["text"].where(FRAME.index % 3 == 0, ""))
    off = frame.assign(id=frame["id"].shift(1))[3::3]
    with pytest.raises(casekit.InputError, match="1 row further down"):
        casekit.from_frame(frame, **SETTINGS).review_in(gold_file(off))


def test_gold_that_was_pasted_a_line_off_in_its_own_file_is_refused():
    rows = FRAME.sample(40, random_state=0)
    with pytest.raises(casekit.InputError, match="1 row further up in this table"):
        casekit.from_frame(FRAME, **SETTINGS).review_in(gold_file(rows.assign(truth=rows["truth"].shift(1))))


def carried_over():
    """Rows come in batches of one class, and the first of each still has the label of the batch before."""
    truth = pd.Series(planted.CLASSES * 16).repeat(5).reset_index(drop=True)
    return FRAME.assign(truth=truth, label=truth.shift(1).bfill())


@pytest.mark.parametrize("frame", [FRAME, FRAME.sort_values("truth"), FRAME.sort_values("label"), carried_over()])
def test_gold_of_only_corrections_is_taken_however_the_file_is_sorted(frame):
    corrections = frame[frame["label"] != frame["truth"]]
    assert casekit.from_frame(frame, **SETTINGS).review_in(gold_file(corrections)) == len(corrections) > 30


def test_corrected_gold_replaces_gold_under_another_name():
    study = casekit.from_frame(FRAME, **SETTINGS)
    rows = FRAME[:100]
    study.review_in(gold_file(rows.assign(truth="Noise")), reviewer="first")
    study.review_in(gold_file(rows))
    human = study.headline().human
    assert (human.differ_from_gold, human.conflicts) == (rows["flipped"].sum(), 0)
    assert study.fix().frame["label"][:100].tolist() == rows["truth"].tolist()


def test_several_files_of_gold_are_one_sample(cli, write):
    write(FRAME, **SETTINGS)
    Path(gold_file(FRAME[:40])).rename("first.csv")
    assert "two different" in cli(
        "review", "--in", "first.csv", "--in", gold_file(FRAME[:1].assign(truth="[]")), status=2
    )
    assert casekit.load().headline().human is None

    assert "Stored 90 answers" in cli("review", "--in", "first.csv", "--in", gold_file(FRAME[40:90]), "--random")
    assert casekit.load().headline().human.at_random == 90


def test_every_sheet_and_table_is_stored_or_none(cli, write):
    write(FRAME, **SETTINGS)
    for seed in (1, 2):
        casekit.load().review_out(f"{seed}.csv", rows=10, seed=seed)
        pd.read_csv(f"{seed}.csv").assign(**{"class 1": "Waste", "reviewer": f"r{seed}"}).to_csv(f"{seed}.csv")
    sheets = ["--in", "1.csv", "--in", "2.csv"]
    assert "Wast" in cli("review", *sheets, "--in", gold_file(FRAME[:5].assign(truth="Wast")), status=2)
    assert casekit.load().headline().human is None

    assert "Stored 25 answers" in cli("review", *sheets, "--in", gold_file(FRAME[:5]))
    stored = Counter(answer.who for answer in casekit.load()._workspace.evidence().people.reviews)
    assert stored == {"r1": 10, "r2": 10, "gold": 5}


def test_a_cached_p_wrong_follows_each_new_answer(write, monkeypatch):
    frame = planted.corpus(300, flips=0.15)
    write(frame, **planted.GROUPED)
    casekit.load().judge()
    monkeypatch.setattr("casekit.store.cache._WORTH_KEEPING", 0)
    for answered in (frame[:40], frame[40:80]):
        give_gold(casekit.load(), answered)
        computed = casekit.load().rows()["p_wrong"]
        with monkeypatch.context() as patch:
            patch.setattr("casekit.quality.model._WORTH_CACHING", 0)
            assert casekit.load().rows()["p_wrong"].equals(computed)
            patch.delattr("casekit.quality.refit.Refit.p_wrong")
            assert casekit.load().rows()["p_wrong"].equals(computed)
