"""Sampling and human review: every interval is checked against a planted truth."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casekit
from casekit.analysis.answers import Answers, set_matrix
from casekit.analysis.reliability import krippendorff_alpha
from casekit.sampling.estimator import Sample, draw_probabilities, estimate_shares
from tests import planted


def draw(guess, size, rng, among=None):
    probability, among = np.ones(len(guess)), np.ones(len(guess), bool) if among is None else among
    probability[among] = draw_probabilities(guess[among], size)
    return Sample(among & (rng.random(len(guess)) < probability), probability, guess)


@pytest.mark.parametrize("rate", [0.01, 0.15, 0.6])
@pytest.mark.parametrize("screen", ["good", "noise", "backwards", "none"])
def test_sample_intervals_cover_overall_and_by_group(rate, screen):
    rng = np.random.default_rng(0)
    chance = rng.beta(rate, 1 - rate, 3000)
    hit, group = rng.random(3000) < chance, (np.arange(3000) % 5 == 0).astype(int)
    guess = {"good": chance, "noise": rng.random(3000), "backwards": 1 - chance, "none": np.full(3000, 0.5)}[screen]
    truth, covered, errors = np.array([hit.mean(), hit[group == 0].mean(), hit[group == 1].mean()]), [], []
    for _ in range(300):
        sample = draw(guess, 150, rng)
        share, low, high = np.hstack(
            [estimate_shares(hit, sample, group * 0, 1), estimate_shares(hit, sample, group, 2)]
        )
        assert (high > low).all()
        covered.append((low <= truth) & (truth <= high))
        errors.append(share[0] - truth[0])
    assert np.mean(covered, axis=0).min() >= 0.92 and abs(np.mean(errors)) < 0.01


@pytest.mark.parametrize("first_size", [3000, 400])
def test_corrected_intervals_cover(first_size):
    rng = np.random.default_rng(0)
    chance = rng.beta(0.3, 1.5, 3000)
    panel = rng.random(3000) < chance
    people = np.where(panel, rng.random(3000) < 0.7, rng.random(3000) < 0.08)
    covered = []
    for _ in range(300):
        first = draw(chance, first_size, rng)
        second = draw(0.1 + 0.8 * panel, 100, rng, first.seen)
        _, low, high = estimate_shares(people & second.seen, first, np.zeros(3000, int), 1, second)
        covered.append(low[0] <= people.mean() <= high[0])
    assert np.mean(covered) >= 0.92


@given(st.lists(st.floats(0, 1), min_size=2, max_size=40), st.integers(1, 50))
def test_probabilities_sum_to_the_size(guess, size):
    probability = draw_probabilities(np.array(guess), size)
    assert probability.sum() == pytest.approx(min(size, len(guess))) and 0 < probability.min() <= probability.max() <= 1


def test_alpha_on_a_worked_case():
    """One disagreement in four items: 1 - (2/8) / (2*3*5 / (8*7)) = 8/15. The fifth item has one reviewer."""
    a = Answers("a", "human", np.array([1, 1, 1, 1, 1]), set_matrix([[0], [0], [1], [1], [0]], 2))
    b = Answers("b", "human", np.array([1, 1, 1, 1, 0]), set_matrix([[0], [1], [1], [1], []], 2))
    assert krippendorff_alpha([a, b], np.ones(5)) == pytest.approx(8 / 15)
    assert krippendorff_alpha([a], np.ones(5)) is None


def test_a_draw_is_stored_and_survives_edits(cli, write):
    frame = planted.corpus(1000, yard=0.2, flips=0.15)
    write(frame, **planted.GROUPED)
    run = cli("judge", "--sample", 200, "--seed", 3, "--json")
    assert (
        150 < run["judged"] < 250 and run["unsupported"]["low"] < frame["flipped"].mean() < run["unsupported"]["high"]
    )
    assert cli("graph", "--json")["edges"][0]["weight"] == pytest.approx(200, rel=0.35)
    assert not Path(".casekit/cache.sqlite").exists()
    small = set(casekit.load().rows().query("verdict != 'unjudged'")["id"])

    write(planted.corpus(1100, yard=0.2, flips=0.15)[::-1], **planted.GROUPED)
    audit = cli("audit", "--json", status=1)
    rate, low, high = run["unsupported"].values()
    assert [*audit["unsupported"].values()] == pytest.approx([rate, low * 10 / 11, (high * 10 + 1) / 11])
    assert "100 rows came after" in audit["notes"][0]
    cli("judge", "--sample", 400)
    assert small < set(casekit.load().rows().query("verdict != 'unjudged'")["id"])


def test_a_recorded_panel_is_sampled_where_it_has_sets():
    frame = planted.corpus(1200, flips=0.15)
    frame.loc[frame["city"] != "A", "truth"] = ""
    run = casekit.from_frame(frame, **planted.GROUPED).judge(sample=200)
    assert run.ok and 170 < run.judged < 230
    assert run.unsupported.low < frame["flipped"][frame["city"] == "A"].mean() < run.unsupported.high


def test_a_student_fills_rows_but_no_rate():
    frame = planted.corpus(600, flips=0.1)
    study = casekit.from_frame(frame, **planted.GROUPED)
    run = study.judge(sample=150)
    targets = study.export_targets(fill="student", unsupported="replace").frame
    filled = targets["source"] == "student"
    assert filled.sum() == 600 - run.judged
    # It adds the right class, and takes no recorded label away.
    wanted = [{label, truth} for label, truth in zip(frame["label"][filled], frame["truth"][filled], strict=True)]
    assert np.mean([set(own) == both for own, both in zip(targets["labels"][filled], wanted, strict=True)]) > 0.95
    assert study.audit().unsupported == run.unsupported


def test_a_student_rejects_no_label_on_texts_unlike_any_it_was_taught():
    frame = planted.corpus(300)
    frame.loc[200:, ["text", "truth"]] = [[f"qqq {'x' * i}", ""] for i in range(100)]
    targets = casekit.from_frame(frame, **planted.GROUPED).export_targets(fill="student", unsupported="replace").frame
    assert set(targets["verdict"][200:]) == {"undecided"} and set(targets["source"][200:]) == {"student"}
    assert targets["labels"][200:].tolist() == [[label] for label in frame["label"][200:]]


@pytest.fixture
def fooled(write):
    """The judge accepts every recorded label, though a fifth are wrong."""
    frame = planted.corpus(400, flips=0.2)
    write(frame.assign(truth=frame["label"]), **planted.GROUPED)
    return frame.set_index("text")


def test_a_sheet_is_blind_and_corrects_the_rate(cli, fooled):
    cli("review", "--out", "sheet.xlsx", "--rows", 150)
    book = openpyxl.load_workbook("sheet.xlsx")
    sheet = book.active
    assert [cell.value for cell in sheet[1]][:3] == ["item", "text", "class 1"] and sheet.data_validations.count == 1
    assert not any(cell.value for row in sheet["C2:H200"] for cell in row)
    for row in range(2, 102):  # it comes back in part
        sheet.cell(row, 3, fooled["truth"][sheet.cell(row, 2).value])
    sheet["H2"] = "First"
    book.save("sheet.xlsx")
    result = cli("review", "--in", "sheet.xlsx", "--json")
    corrected = result["human"]["corrected"]
    assert result["unsupported"]["rate"] == 0 < corrected["low"] < fooled["flipped"].mean() < corrected["high"]
    assert result["human"]["agreement"][0]["exact"] == pytest.approx(1 - corrected["rate"], abs=0.01)
    rows = casekit.load().rows().query("source == 'human'")
    assert (rows["verdict"] == "unsupported").tolist() == fooled["flipped"][rows["text"]].tolist() and len(rows) == 100
    assert cli("review", "--in", "sheet.xlsx", "--reviewer", "Second", "--json")["human"]["alpha"] == 1
    assert "may hold someone's answers" in cli("review", "--out", "sheet.xlsx", status=2)


def test_returned_sheets_as_people_save_them(cli, fooled, write):
    cli("review", "--out", "sheet.csv", "--rows", 30)
    sheet = pd.read_csv("sheet.csv", dtype=str)

    def send_back(answers, *options, **expect):
        filled = sheet.assign(**{"class 1": pd.Series(answers)})[::-1].rename(columns=str.upper)
        filled.to_csv("back.csv", sep=";", index=False, encoding="cp1252")
        return cli("review", "--in", "back.csv", *options, **expect)

    assert "whose answer" in send_back(["Waste"], status=2)
    assert "nearest class: 'Waste'" in send_back(["Trees", "Wast"], "--reviewer", "a", status=2)
    send_back([" waste ", "Trees, roads", "none"], "--reviewer", "a")
    send_back(["Noise"], "--reviewer", "A")  # a correction; the other two answers stay
    write(fooled.reset_index()[::-1], **planted.GROUPED)
    rows = casekit.load().rows().set_index("text")
    assert rows["acceptable"][sheet["text"][:3]].tolist() == [["Noise"], ["Trees", "Roads"], []]
