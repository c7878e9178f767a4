"""People say why a label stays, and what is made of their house rules."""

import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

import casekit
from casekit.asking.result import likeliest_wrong
from casekit.corpus.keys import keys_of
from casekit.review.sheet_reader import item_name
from casekit.store.log import FITS, RULE
from tests.support import planted

SETTINGS = planted.PLAIN | {"columns": {"id": "id"}}


def office(rows=400):
    """Yard waste reads like Trees, and is filed under Waste on purpose. Some true Trees are there by mistake."""
    frame = planted.corpus(rows, yard=0.1, flips=0.05).replace({"truth": {"Waste|Trees": "Trees"}})
    frame["yard"] = frame["text"].str.split().str[0].isin(planted.YARD) & (frame["label"] == "Waste")
    frame["slip"] = frame.index.isin(frame.index[frame["label"].eq("Trees") & ~frame["flipped"]][:8])
    return frame.assign(label=frame["label"].mask(frame["slip"], "Waste"), text=frame["text"] + " call 808-555-0100")


def decide(study, rows, word):
    """A Fix worst sheet that has come back with this word on these rows."""
    items = [item_name(key, "f") for key in keys_of(rows["text"]).tolist()]
    pd.DataFrame({"item": items, "label": rows["label"], "class 1": word}).to_csv("sheet.csv", index=False)
    study.review_in("sheet.csv", reviewer="model")


def evidence():
    return casekit.load()._workspace.evidence([])


@pytest.fixture
def frame(write):
    frame = office()
    write(frame, **SETTINGS)
    return frame


def test_a_rule_spares_the_rows_like_it_and_not_the_mistakes_of_its_pair(frame):
    study = casekit.load()
    decide(study, frame[frame["yard"]][:3], "Rule")

    [rule] = study.audit().house_rules
    assert (rule.label, rule.reads_like, rule.kept, rule.similar) == ("Waste", "Trees", 3, frame["yard"].sum() - 3)
    assert "[phone]" in rule.line and len(rule.examples) == 3
    rows = study.rows()
    assert set(rows["cause"][frame["yard"]]) == {"policy"} and set(rows["cause"][frame["slip"]]) == {"slip"}
    assert np.array_equal(evidence().shown.suspected, frame["slip"] | frame["flipped"])
    yard, slips = (set(frame["text"][frame[kind]].str.removesuffix("808-555-0100")) for kind in ("yard", "slip"))
    study.review_out("worst.csv", worst=400)
    offered = set(pd.read_csv("worst.csv")["text"].dropna().str.removesuffix("[phone]"))
    assert slips <= offered and not yard & offered

    assert study.fix("fixed.csv", accept="panel").held_back < len(yard) / 4  # nobody is told to answer them
    assert set(pd.read_csv("fixed.csv")["label"][frame["yard"]]) == {"Waste"}
    targets = study.export_targets(unsupported="replace").frame
    assert all("Waste" in labels for labels in targets["labels"][frame["yard"]])


def test_a_rule_changes_no_draw_and_no_rate(frame, write):
    def after(word):
        shutil.rmtree(".casekit", ignore_errors=True)
        study = casekit.load()
        decide(study, frame[frame["yard"]][:3], word)
        study.review_out(f"blind-{word}.csv", rows=60)
        sheet = pd.read_csv(f"blind-{word}.csv", dtype=str)
        names = [item_name(key, "t") for key in keys_of(frame["text"]).tolist()]
        right = dict(zip(names, frame["truth"].mask(frame["yard"], "Waste"), strict=True))
        sheet.assign(**{"class 1": sheet["item"].map(right)}).to_csv(f"blind-{word}.csv", index=False)
        study.review_in(f"blind-{word}.csv", reviewer="model")
        headline = study.headline()
        return sheet.to_csv(), headline.unsupported, headline.human.corrected

    assert after("rule") == after("keep")


def test_paid_judges_are_not_asked_about_a_rules_rows(write):
    frame = office()
    write(frame, classes=planted.CLASSES, columns={"id": "id"}, judges=[])
    decide(casekit.load(), frame[frame["yard"]][:3], "rule")
    now = evidence()
    asked = np.isin(now.corpus.source_keys, likeliest_wrong(now, 400, np.zeros(400, dtype=bool)))
    assert asked[frame["slip"]].all() and not asked[frame["yard"]].any()


def test_what_people_would_change_is_never_policy(frame):
    study = casekit.load()
    assert study.audit().look_like_policy > 20
    decide(study, frame[frame["yard"]][:3], "Trees")
    assert set(study.rows()["cause"][frame["yard"]]) == {"slip"}
    assert not study.audit().house_rules and "may follow a house rule" not in str(study.audit())


def test_the_report_lists_rules_and_a_bundle_without_texts_has_the_same(frame, cli):
    decide(casekit.load(), frame[frame["yard"]][:1], "rule")
    quote = frame["text"][frame["yard"]].iloc[0].removesuffix("808-555-0100")
    assert [item.kept for item in casekit.load().calibrate().conventions] == [1]
    cli("report")
    assert f"Also takes texts such as “{quote}[phone]”" in Path("report.html").read_text()

    cli("report", "--no-texts", "--bundle", "bundle")
    assert "Also takes some texts that read like Trees." in Path("bundle/report.html").read_text()
    assert not [path for path in Path("bundle").rglob("*.*") if quote.encode() in path.read_bytes()]
    ours, theirs = (casekit.load(path).audit().house_rules[0] for path in ("corpus.yaml", "bundle/corpus.yaml"))
    assert ours.without_texts() == theirs.without_texts()


def test_a_class_called_rule_is_not_taken_for_a_house_rule(write):
    frame = office(100).replace("Noise", "Rule")
    write(frame, **SETTINGS | {"classes": [*planted.CLASSES[:-1], "Rule"]})
    study = casekit.load()
    study.review_out("worst.xlsx", worst=5)
    cells = [cell for row in openpyxl.load_workbook("worst.xlsx").active.values for cell in row if cell]
    assert "(house rule)" in cells and any("`(house rule)` if" in cell for cell in cells)

    rows = frame[frame["yard"]][:2]
    with pytest.raises(casekit.InputError, match="may mean the class"):
        decide(study, rows, "rule")
    decide(study, rows, ["Rule", "(House rule)"])
    assert [(r.accepted, r.reason) for r in evidence().people.reviews] == [(("Rule",), None), (("Waste",), RULE)]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_on_the_page_one_key_says_why_a_label_stays(frame, serving):
    with serving() as open_tab:
        me = open_tab()
        me.press("n", "Enter")
        expect(me("#question")).to_contain_text("Second look")
        me.press("Shift+ArrowLeft")
        expect(me("#entries li").first).to_contain_text("as a house rule")
        me("#entries button").first.click()
        expect(me("#message")).to_contain_text("as a house rule")
        me.press("ArrowLeft")
        expect(me("#last")).not_to_contain_text("house rule")

        me.press("w", "Shift+ArrowLeft", "u", "Enter")
        expect(me("#message")).to_contain_text("as a house rule")
        me.press("p", "ArrowDown", " ")
        shown = me("#lines li").count()
        me.page.get_by_role("button", name="We file it there").click()
        expect(me("#last")).to_contain_text("as a house rule")

    assert [r.reason for r in evidence().people.reviews] == [None, RULE, FITS, *[RULE] * (shown - 1)]


def test_with_several_labels_a_row_a_rule_is_about_the_one_in_question():
    frame = planted.several(120)
    study = casekit.from_frame(frame, **SETTINGS)
    extra = frame[frame["fate"] == "extra"][:1]
    decide(study, extra.assign(label=extra["label"].str[2]), "rule")

    [rule] = study.audit().house_rules
    assert (rule.label, rule.kept) == (extra["label"].iloc[0][2], 1)
