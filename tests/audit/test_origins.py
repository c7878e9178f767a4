"""Who and where: any column, coders and weights."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
from casekit.audit.contrasts import against_the_others
from casekit.corpus.selection import read_weights
from casekit.errors import InputError
from casekit.sampling.estimator import Sample, estimate_unknown
from casekit.sampling.strata import inclusion_probabilities, queue_order
from casekit.stats.intervals import WeightedCounts, wilson
from tests.conftest import SHARED
from tests.support import planted, sheets, trades


def with_errors(frame, chance, seed=0):
    """Each label stays, and its text stops fitting it."""
    wrong = np.random.default_rng(seed).random(len(frame)) < chance
    other = frame["label"].map(dict(zip(planted.CLASSES, np.roll(planted.CLASSES, 1), strict=True)))
    return frame.assign(truth=frame["label"].mask(wrong, other), flipped=wrong)


def misfiled(frame, chance):
    """Each text stays, and its label becomes any other."""
    rng = np.random.default_rng(0)
    shift = (rng.random(len(frame)) < chance) * rng.integers(1, 5, len(frame))
    return frame.assign(label=np.take(planted.CLASSES, frame["label"].map(planted.CLASSES.index) + shift, mode="wrap"))


DESKS = {"Waste": "a", "Trees": "a", "Roads": "b", "Water": "b", "Noise": "c"}


@pytest.mark.parametrize("judge", ["right", "errs", "names no class"])
@pytest.mark.parametrize("worst", [0.05, 0.3])
def test_desks_with_topics_of_their_own_are_neither_blamed_nor_cleared(cli, write, worst, judge):
    frame = planted.corpus(3000)
    frame["desk"] = frame["label"].map(DESKS)
    frame = misfiled(frame, np.where(frame["desk"] == "c", worst, 0.05))
    if judge == "errs":
        frame.loc[::37, "truth"] = np.resize(planted.CLASSES, len(frame[::37]))
    elif judge == "names no class":
        frame["truth"] = frame["truth"].where(frame["truth"] == frame["label"], "[]")
    write(frame, columns={"coder": "desk"}, **planted.PLAIN)

    audit = cli("audit", "--by", "desk", "--json")
    assert {(part["worse"], part["expected"]) for part in audit["by_column"]["desk"] + audit["coders"]} == {
        (False, None)
    }
    said = " ".join(cli("audit", "--by", "desk").split())
    assert "cannot be compared" in said and "no part differs" not in said


def test_texts_that_came_to_the_wrong_desk_do_not_make_its_topics_shared():
    frame = planted.corpus(900)
    frame["desk"] = frame["label"].map(DESKS)
    frame["truth"] = misfiled(frame, 0.15)["label"]
    assert [
        part.expected for part in casekit.from_frame(frame, **planted.PLAIN).audit(by=["desk"]).by_column["desk"]
    ] == [None] * 3


def test_a_desk_is_compared_on_the_topics_that_it_shares():
    frame = planted.corpus(3000)
    frame["desk"] = frame["label"].map(DESKS).mask((frame["label"] == "Roads") & (frame.index % 2 > 0), "c")
    frame = misfiled(frame, np.where(frame["desk"] == "c", 0.3, 0.05))
    a, b, c = casekit.from_frame(frame, **planted.PLAIN).audit(by=["desk"]).by_column["desk"]
    assert (a.expected, b.worse, c.worse) == (None, False, True)
    assert c.expected == pytest.approx(0.05, abs=0.03)


def test_a_desk_with_the_hard_class_is_not_worse_and_a_careless_one_is(cli, write):
    frame = planted.corpus(2000)
    is_hard, lot = frame["label"] == "Water", np.random.default_rng(1).random(2000)
    frame["Desk"] = np.select([is_hard & (lot < 0.7), lot > 0.85, lot > 0.4], ["water desk", "careless", "a"], "b")
    write(misfiled(frame, 0.03 + 0.3 * is_hard + 0.15 * (frame["Desk"] == "careless")), **planted.PLAIN)

    audit = cli("audit", "--by", "desk", "--by", "city", "--json")
    desks = {part["name"]: part for part in audit["by_column"]["desk"]}
    assert desks["water desk"]["unsupported"]["rate"] > desks["careless"]["unsupported"]["rate"]
    assert [name for name, part in desks.items() if part["worse"]] == ["careless"]
    assert not any(part["worse"] for part in audit["by_column"]["city"])
    assert "“careless” is worse" in cli("audit", "--by", "desk")
    assert "Desk" in cli("audit", "--by", "dsk", status=2)


@pytest.mark.parametrize("skew", [0, 1.5])
def test_parts_that_differ_only_in_their_mix_are_seldom_called_worse(skew):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(300):
        stratum = rng.integers(6, size=600)
        part = np.where(rng.random(600) < 0.6, stratum, rng.integers(8, size=600))
        wrong, weight = rng.random(600) < 0.01 + 0.08 * stratum, rng.lognormal(0, skew, 600)
        cells = WeightedCounts.of(wrong, weight, part * 6 + stratum, 48)
        alarms += against_the_others(cells, np.arange(48) // 6, 8, np.arange(48) % 6, 0.05).worse.any()
    assert alarms <= 15


def test_a_part_keeps_its_rate_when_the_wrong_rows_that_were_found_are_corrected_or_deleted():
    frame = planted.corpus(900)
    frame = with_errors(frame, np.where(frame["city"] == "A", 0.5, 0.02))
    study = casekit.from_frame(frame, **planted.PLAIN)
    study.judge(sample=300)
    found = study.rows()["verdict"] == "unsupported"
    truth = frame["flipped"][~found & (frame["city"] == "A")].mean()

    deleted = casekit.from_frame(frame[~found], **planted.PLAIN).audit(by=["city"]).by_column["city"][0]
    assert deleted.unsupported.low <= truth <= deleted.unsupported.high
    corrected = frame.assign(label=frame["label"].mask(found, frame["truth"]))
    part = casekit.from_frame(corrected, **planted.PLAIN).audit(by=["city"]).by_column["city"][0]
    assert part.worse and part.unsupported.low <= (frame["flipped"] & ~found)[::3].mean() <= part.unsupported.high


def test_each_coding_counts_and_alpha_is_krippendorffs():
    """The example of Krippendorff (2011), "Computing Krippendorff's alpha-reliability": 0.743."""
    codings = {"A": "123321412...", "B": "1233224125.3", "C": ".3332342251.", "D": "12332441251."}
    rows = [(unit, f"text {unit}", code, who) for who, own in codings.items() for unit, code in enumerate(own)]
    frame = pd.DataFrame([row for row in rows if row[2] != "."], columns=["id", "text", "label", "by"])
    frame["truth"] = frame["id"].map(dict(enumerate("123322412513")))
    audit = casekit.from_frame(frame, columns={"id": "id", "coder": "by"}, judges=planted.JUDGE).audit()

    assert audit.rows == 41 and not audit.dropped
    assert (audit.coder_agreement.texts, round(audit.coder_agreement.alpha, 3)) == (11, 0.743)
    assert [(item.a, item.b, item.texts) for item in audit.coder_agreement.disputes[:2]] == [
        ("1", "2", 2),
        ("2", "3", 2),
    ]
    assert [coder.unsupported.rate for coder in audit.coders] == pytest.approx([1 / 9, 0, 3 / 10, 1 / 11])


def test_coders_who_part_only_among_siblings_agree_at_the_top():
    trades.codebook().to_csv("book.csv", index=False)
    ads = trades.ads(80, wrong=0)
    frame = pd.concat([ads.assign(by="x"), ads.assign(by="y", label=ads["label"].str[:2] + "1")], ignore_index=True)
    study = casekit.from_frame(
        frame, rubric="book.csv", columns={"id": "id", "coder": "by"}, judges=planted.JUDGE, strip=False
    )
    top, middle, classes = (level.alpha for level in study.audit().coder_agreement.by_level)
    assert top == pytest.approx(1) and middle == pytest.approx(1) and classes < 0.4


@pytest.mark.parametrize("drawn_by_weight", [True, False])
@pytest.mark.parametrize("errors_on", [-1, 0, 1], ids=["light rows", "any", "heavy rows"])
def test_weighted_intervals_cover(errors_on, drawn_by_weight):
    rng, rows, answers = np.random.default_rng(0), 1500, 150
    weight = rng.lognormal(0, 1, rows)
    weight, p_wrong = weight / weight.mean(), np.full(rows, 0.15)
    chance_of_error = np.clip(0.12 * weight ** (0.7 * errors_on), 0, 0.9)
    wrong = rng.random(rows) < chance_of_error
    from_samples, for_such_rows = [], []
    for seed in range(300):
        position, size = queue_order(np.arange(rows), p_wrong, "test", seed, weight if drawn_by_weight else 1.0)
        drawn, chance = position < answers, inclusion_probabilities(size, np.arange(rows) < answers, size[position])
        sample = Sample(position, p_wrong, chance, drawn, 1.0 * ~drawn, np.full(rows, rows / answers), weight)
        _, low, high = np.ravel(estimate_unknown(sample, 1.0 * wrong * drawn, np.zeros(rows, int), 1))
        from_samples.append(low <= weight[wrong & ~drawn].sum() <= high)

        some = rng.integers(rows, size=answers)
        tally = WeightedCounts.of(wrong[some], weight[some], np.zeros(answers, int), 1)
        low, high = wilson(tally.rate, tally.size)
        for_such_rows.append(low <= np.average(wrong, weights=weight) <= high)
    assert np.mean(from_samples) >= 0.93 and np.mean(for_such_rows) >= 0.93


def test_peoples_rate_goes_by_the_weights_and_their_counts_by_rows():
    frame = planted.corpus(600)
    frame["w"] = np.where(frame.index % 2, 19, 1)
    frame = with_errors(frame, np.where(frame.index % 2, 0.05, 0.45))
    study = casekit.from_frame(frame, classes=planted.CLASSES, columns={"weight": "w"}, judges=[])
    sheets.answer(study, frame, rows=150)
    audit = study.audit()

    rate = audit.human.corrected
    assert rate.low <= np.average(frame["flipped"], weights=frame["w"]) <= rate.high < 0.2
    assert audit.wrong.low <= frame["flipped"].sum() <= audit.wrong.high
    assert (frame["w"][(study.rows()["source"] == "human")] == 19).mean() > 0.8


@pytest.mark.parametrize(
    ("cells", "weights"),
    [("1,5| 2 ||NA", [1.5, 2, 0, 0]), ("1,200.5|3", [1200.5, 3]), ("1,200|0,125", [1.2, 0.125]), ("1e3", [1000])],
)
def test_weights_as_people_write_them(cells, weights):
    assert read_weights(pd.Series(cells.split("|"), name="w")).tolist() == weights


@pytest.mark.parametrize("cells", ["1|-2", "1|heavy", "1,200|900", "inf"])
def test_weights_that_cannot_be_read_are_named(cells):
    with pytest.raises(InputError, match="column 'w'"):
        read_weights(pd.Series(cells.split("|"), name="w"))


def test_init_takes_a_surveys_weight_and_points_out_any_other():
    frame = planted.corpus(100)[["text", "label"]].assign(weight=[1.5, 0.5] * 50, coded_by=["a", "a", "b", "c"] * 25)
    frame.to_csv("rows.csv", index=False)
    assert "--weight weight" in " ".join(casekit.init("rows.csv").notes)
    assert casekit.load().corpus.config.columns.model_dump(include={"weight", "coder"}) == {
        "weight": None,
        "coder": "coded_by",
    }

    frame.rename(columns={"weight": "Survey Weight"}).to_csv("rows.csv", index=False)
    assert "could also be" not in " ".join(casekit.init("rows.csv", force=True).notes)
    assert casekit.load().corpus.config.columns.weight == "Survey Weight"


@pytest.mark.shared
def test_the_reported_weights_and_versions(cli):
    folder = SHARED / "reported"
    expected = json.loads((folder / "expected.json").read_text())
    judge = "judges: [{name: fits, column: fits}]"

    columns = "{text: answer, label: category, weight: survey_weight}"
    classes = expected["weights.csv"]["classes"]
    Path("corpus.yaml").write_text(f"data: {folder}/weights.csv\ncolumns: {columns}\nclasses: {classes}\n{judge}")
    assert cli("audit", "--json")["unsupported"]["rate"] == pytest.approx(expected["weights.csv"]["rate"], abs=0.001)

    files = f"data: {folder}/versions.csv\nrubric: {folder}/versions-codebook.csv"
    Path("corpus.yaml").write_text(f"{files}\ncolumns: {{text: description, label: code, time: date}}\n{judge}")
    advice = cli("taxonomy", "--json")
    [change] = advice["renumbered"]
    assert change["date"].startswith("2026-03-0") and not advice["unclear"] and not advice["merges"]
    assert sorted(code["name"] for code in change["codes"]) == sorted(expected["versions.csv"]["renumbered"])
