"""Among many classes, a hosted judge is shown twenty."""

import json

import numpy as np
import pandas as pd
import pytest

import casekit
from tests.support import sheets, trades
from tests.support.vendor import RUN, SCHEMAS_A_MINUTE, WAYS, classes_of, text_of

PLAN = ["judge", "--dry-run", "--json"]


@pytest.fixture
def corpus(write, vendor):
    def write_files(frame, kinds=("openai",), book=None, **settings):
        (trades.codebook() if book is None else book).to_csv("book.csv", index=False)
        judges = [vendor.judge(kind) for kind in kinds]
        write(frame, columns={"id": "id"}, rubric="book.csv", judges=judges, strip={}, **settings)
        return frame

    vendor.choose = trades.honest
    return write_files


def lists_by_text(vendor):
    return {text_of(body): [name[:3] for name in classes_of(body)] for body in vendor.bodies}


@WAYS
def test_every_judge_gets_the_same_twenty_with_the_label_anywhere_among_them(cli, corpus, vendor, way):
    frame = corpus(trades.ads(120), ["openai", "anthropic"])
    assert "shortlist of 20" in cli("judge", "--dry-run")
    run = cli(*RUN, *way)

    assert run["unsupported"]["rate"] == pytest.approx((frame["label"] != frame["truth"]).mean())
    assert [judge["status"] for judge in run["floors"]["judges"]] == ["certified"] * 2
    assert run["floors"]["judges"][0]["random_acceptance"] == pytest.approx(1 / 20, abs=0.002)

    lists = lists_by_text(vendor)
    assert all([name[:3] for name in classes_of(body)] == lists[text_of(body)] for body in vendor.bodies)
    assert {len(set(codes)) for codes in lists.values()} == {20}
    places = [lists[text].index(label) for text, label in zip(frame["text"], frame["label"], strict=True)]
    assert len(set(places)) > 15

    body = next(body for body in vendor.bodies if "response_format" in body)
    assert classes_of(body)[0] == f"{classes_of(body)[0][:3]} {trades.TITLES[classes_of(body)[0][:3]]}"
    assert "only a part of a longer list" in body["messages"][0]["content"]
    assert "cache_control" not in json.dumps(vendor.bodies)
    assert cli(*PLAN)["calls"] == 0


@WAYS
def test_all_shortlists_go_with_one_schema(cli, corpus, vendor, way):
    corpus(trades.ads(2 * SCHEMAS_A_MINUTE), ["anthropic"])

    assert cli(*RUN, *way)["judged"] == vendor.asked.total() == 2 * SCHEMAS_A_MINUTE
    [schema] = map(json.loads, vendor.schemas)
    assert schema["properties"] == {"labels": {"type": "array", "items": {"type": "string"}}}


def test_the_rivals_do_not_follow_the_rows_own_label(corpus):
    def rivals(label):
        frame.loc[0, "label"] = label
        corpus(frame)
        study = casekit.load()
        return [study.corpus.rubric.classes[k].code for k in study._workspace.evidence().proxy_model.features.rivals[0]]

    frame = trades.ads(200, wrong=0)
    far = [code for code in trades.TITLES if not set(enumerate(code)) & set(enumerate(frame["truth"][0]))]
    assert rivals(far[0]) == rivals(far[-1])
    assert rivals(far[0])[0] == frame["truth"][0]


def test_a_judge_that_ticks_every_rival_fails(cli, corpus, vendor):
    corpus(trades.ads(80, wrong=0))
    vendor.choose = lambda text, names: [name for name in names if any(word in text for word in name.split()[1:])]

    [floors] = cli(*RUN, status=1)["floors"]["judges"]
    assert floors["status"] == "failed"
    assert "over 4.5" in floors["reason"]


def test_a_new_month_and_an_edited_class_buy_little_and_a_new_judge_gets_the_old_lists(cli, corpus, vendor):
    first = corpus(trades.ads(80))
    cli(*RUN)
    lists = lists_by_text(vendor)

    both = corpus(pd.concat([first, trades.ads(30, seed=1)]))
    assert cli(*PLAN)["calls"] == 30

    corpus(first, book=trades.codebook().assign(description=lambda book: np.where(book["code"] == "333", "hard", "")))
    plan = cli(*PLAN)
    assert 0 < plan["calls"] == sum("333" in codes for codes in lists.values()) < 40
    assert "a class on it has changed" in " ".join(plan["notes"])

    corpus(both, ["openai", "anthropic"])
    assert cli(*RUN)["calls"] == 30 + 110
    assert lists.items() <= lists_by_text(vendor).items()


def test_a_batch_is_collected_after_the_data_has_grown(cli, corpus, vendor):
    first = corpus(trades.ads(60))
    vendor.finished = False
    cli(*RUN, "--batch", "--no-wait", status=1)

    corpus(pd.concat([first, trades.ads(60, seed=1)]))
    vendor.finished = True
    assert cli(*RUN, "--batch")["judged"] == 120
    assert set(vendor.asked.values()) == {1}


def test_replies_to_the_whole_list_still_count_also_beside_a_new_class(cli, corpus, vendor):
    frame = corpus(trades.ads(60), shortlist=False)
    rate = cli(*RUN)["unsupported"]
    assert len(classes_of(vendor.bodies[0])) == 125

    corpus(frame)
    assert cli(*PLAN)["calls"] == 0
    assert cli("audit", "--json")["unsupported"] == rate
    assert "shown" not in casekit.load().rows()

    corpus(frame, book=pd.concat([trades.codebook(), pd.DataFrame({"code": ["556"], "title": ["rubber duck racing"]})]))
    assert cli(*PLAN)["calls"] == 0
    assert set(casekit.load().rows()["shown"].map(len)) == {125}


def test_what_was_not_shown_is_unknown(cli, corpus, vendor):
    frame = corpus(trades.ads(100).assign(guess="555"), predictions="guess")
    vendor.choose = lambda text, names: trades.honest(text, names) if text[-1] != "7" else []
    cli(*RUN)
    study, lists = casekit.load(), lists_by_text(vendor)

    targets = study.export_targets(dense=True)
    codes = np.array([item.code for item in study.corpus.rubric.classes])
    for text, values in zip(frame["text"], targets.frame["targets"], strict=True):
        assert set(codes[np.isfinite(values)]) == set(lists[text])

    top, _, classes = study.audit().by_level
    nothing_fits = frame["text"].str.endswith("7")
    assert classes.unsupported.rate == pytest.approx((nothing_fits | (frame["label"] != frame["truth"])).mean())
    assert top.unsupported.rate == pytest.approx(
        (~nothing_fits & (frame["label"].str[0] != frame["truth"].str[0])).mean()
    )
    assert top.unsupported.high > top.unsupported.rate + nothing_fits.mean()

    assert study.score().models[0].not_shown == sum("555" not in codes for codes in lists.values())
    cli("export-targets", "--dense", "-o", "targets.jsonl")
    assert pd.read_json("targets.jsonl", lines=True)["targets"][0].count(None) == 105


def test_a_class_that_was_not_shown_is_off_the_list(cli, corpus, vendor):
    corpus(trades.ads(10))
    vendor.choose = lambda text, names: [next(code for code in trades.TITLES if code not in "".join(names))]
    assert cli(*RUN, status=1)["floors"]["judges"][0]["failures"] == {"off_list": 10}


def test_a_sample_survives_corrections_to_classes_that_were_on_no_list(cli, corpus, vendor):
    frame = corpus(trades.ads(300, wrong=0.2))
    cli(*RUN, "--sample", 150)
    lists, rows = lists_by_text(vendor), casekit.load().rows()

    rejected = rows.index[rows["verdict"] == "unsupported"][:10]
    unseen = [next(code for code in trades.TITLES if code not in lists[text]) for text in frame["text"][rejected]]
    frame.loc[rejected, "label"] = unseen
    corpus(frame)
    true_rate = (frame["label"] != frame["truth"]).mean()
    for run in (cli("audit", "--json", status=1), cli(*RUN, "--sample", 150)):
        assert run["unsupported"]["low"] < true_rate < run["unsupported"]["high"] < 0.35
        assert run["unsupported"]["rate"] == pytest.approx(true_rate, abs=0.06)
    assert max(vendor.asked.values()) == 2


def test_explanations_and_corrections_go_by_the_shortlist_too(cli, corpus, vendor):
    frame = corpus(trades.ads(250))
    cli(*RUN)
    fixed = casekit.load().fix(accept="panel").frame
    assert (fixed["label"] != fixed["truth"]).sum() < (frame["label"] != frame["truth"]).sum() / 4

    vendor.choose, vendor.answer = None, lambda text: '{"reason": "another trade"}'
    assert cli(*RUN, "--explain")["calls"] == (frame["label"] != frame["truth"]).sum()
    assert len(classes_of(vendor.bodies[-1])) == 20
    assert set(casekit.load().rows()["reason"]) == {"", "another trade"}

    sheets.answer(casekit.load(), frame, rows=60)
    assert casekit.load().calibrate().judges[0].specificity.rate == 1


@pytest.mark.parametrize("value", [1, 0, 3, "many", 1000])
def test_a_shortlist_of_no_sensible_size_is_refused(cli, corpus, value):
    corpus(trades.ads(10), shortlist=value)
    assert "from 5 to 250, or false" in cli("judge", "--dry-run", status=2)


def test_correcting_a_row_that_was_filed_under_a_heading_buys_only_that_row(cli, corpus):
    frame = trades.ads(120)
    corpus(frame.assign(label=frame["label"].mask(frame.index == 0, frame["truth"].str[:2])))
    cli(*RUN)
    corpus(frame)
    assert cli(*PLAN)["calls"] == 1
