"""Which other columns change with a label, and what `fix` keeps of the old values."""

from pathlib import Path

import pandas as pd
import pytest

import casekit
from tests.support import planted
from tests.support.sheets import answer

FRAME = planted.corpus(120, flips=0.2)
CODES = dict(zip(planted.CLASSES, [10, 20, 30, 40, 50], strict=True))
LOOKALIKES = {
    "fee_paid": FRAME["label"].map(CODES) * 3,
    "sla_days": FRAME["label"].map(CODES) // 10,
    "closed_by_employee_id": "E" + FRAME["label"].map(CODES).astype(str),
}


@pytest.mark.parametrize("nested", [{}, {"deadline": FRAME["label"].map(CODES) // 25}], ids=["alone", "nested"])
def test_from_init_to_fix_a_column_that_merely_goes_with_the_label_stays(cli, nested):
    frame = FRAME[["id", "text"]].assign(category=FRAME["label"], **LOOKALIKES, **nested)
    frame.to_csv("rows.csv", index=False)
    cli("init", "rows.csv")
    answer(casekit.load(), FRAME, rows=120)
    assert "'fee_paid', 'sla_days', 'closed_by_employee_id'" in " ".join(cli("fix", "-o", "out.csv").split())
    assert pd.read_csv("out.csv")[frame.columns].equals(frame.assign(category=FRAME["truth"]))


@pytest.mark.parametrize(("named", "follows"), [([], "service_code"), (["--label", "service_code"], "service_name")])
def test_init_writes_follows_for_the_twin_and_changes_lists_every_cell(cli, named, follows):
    def filed_as(label):
        return FRAME[["id", "text"]].assign(**LOOKALIKES, service_code=label.map(CODES), service_name=label)

    filed_as(FRAME["label"]).to_csv("rows.csv", index=False)
    cli("init", "rows.csv", *named)
    assert casekit.load().corpus.config.columns.follows == [follows]
    answer(casekit.load(), FRAME, rows=120)
    cli("fix", "-o", "out.csv", "--no-columns", "--changes", "changes.csv")
    restored = pd.read_csv("out.csv", dtype=str).set_index("id")
    assert Path("out.csv").read_text() == filed_as(FRAME["truth"]).to_csv(index=False)

    changes = pd.read_csv("changes.csv", dtype=str)
    assert len(changes) == 2 * FRAME["flipped"].sum()
    for change in changes.to_dict("records"):
        restored.loc[change["id"], change["column"]] = change["from"]
    assert restored.to_csv() == Path("rows.csv").read_text()


def test_the_codebooks_code_and_a_named_column_follow_and_a_second_opinion_does_not(write):
    def filed_as(label):
        parent = label.map(planted.PARENTS)
        return FRAME.assign(label=label, code=label.map(CODES), parent=parent, parent_id="P-" + parent.str[0])

    expert = FRAME["label"].mask(FRAME.index == 0, "Noise" if FRAME["label"][0] != "Noise" else "Waste").map(CODES)
    others = {"first_label": FRAME["label"], "expert": expert}
    classes = {name: {"code": code} for name, code in CODES.items()}
    columns = {"parent": "parent", "follows": "parent_id"}
    write(filed_as(FRAME["label"]).assign(**others), classes=classes, columns=columns, judges=planted.JUDGE)
    fixed = casekit.load().fix("out.csv", accept="panel", columns=False)
    assert sorted(fixed.companions) == ["code", "parent_id"]
    assert Path("out.csv").read_text() == filed_as(FRAME["truth"]).assign(**others).to_csv(index=False)


def test_a_second_correction_keeps_the_first_previous_label(write):
    write(FRAME, **planted.PLAIN)
    once = casekit.load().fix(accept="panel").frame
    row = int(FRAME["flipped"].idxmax())
    third = next(name for name in planted.CLASSES if name not in FRAME.loc[row, ["label", "truth"]].tolist())
    write(once, **planted.PLAIN)
    answer(casekit.load(), FRAME[row : row + 1].assign(truth=third), worst=120)
    twice = casekit.load().fix().frame.loc[row, ["label", "casekit_previous_label", "casekit_source"]]
    assert twice.tolist() == [third, FRAME["label"][row], "human"]


def test_a_contractor_is_not_taken_for_the_title_of_a_numbered_category(cli):
    frame = FRAME[["id", "text"]].assign(category=FRAME["label"].map(CODES), contractor=FRAME["label"] + " Ltd")
    frame.to_csv("rows.csv", index=False)
    cli("init", "rows.csv")
    columns = casekit.load().corpus.config.columns
    assert (columns.label, columns.follows) == ("category", [])
