"""What was answered under an earlier release's masking."""

import pandas as pd
import pytest

import casekit
from casekit.corpus import masking
from casekit.corpus.cleaning import stripping
from tests.support import planted
from tests.support.page import answer_on, opened, truthful

TAIL = " DB_PASSWORD=sunshine 0x80070005 (2025.10.28 10) or 8471.30.0100 at 10.0.0.1, pwd=hunter2"
TAIL_IN_0_6 = " DB_PASSWORD=sunshine 0x[phone] [phone]) or [phone] at [ip], pwd=[secret]"
FRAME = planted.corpus(40).pipe(lambda frame: frame.assign(text=frame["text"] + TAIL))


def as_in_0_6(texts):
    return pd.Series([text.replace(TAIL, TAIL_IN_0_6) for text in texts], index=texts.index, dtype="str")


def test_peoples_answers_hold_in_a_masked_corpus(write, monkeypatch):
    write(FRAME, mask=True, strip=False, **planted.PLAIN)
    with monkeypatch.context() as earlier:
        earlier.setattr(stripping, "mask", as_in_0_6)
        earlier.setattr("casekit.store.cache._code", lambda: "0.6")
        with opened(casekit.load()) as session:
            truth = truthful(FRAME.assign(text=as_in_0_6(FRAME["text"])))
            assert len(answer_on(session, truth, 20)) == 20

    study = casekit.load()
    assert study.corpus.texts["text"][0] != as_in_0_6(FRAME["text"])[0]
    assert (study.headline().human.reviewed, study.headline().human.set_aside) == (20, {})


@pytest.mark.parametrize("mask", [True, False])
def test_a_sheet_that_went_out_earlier_is_not_taken_for_one_with_cut_texts(write, mask):
    write(FRAME, mask=mask, strip=False, **planted.PLAIN)
    casekit.load().review_out("sheet.csv", rows=20)
    sheet = pd.read_csv("sheet.csv", dtype=str)
    sheet["text"] = sheet["text"].str.replace(masking.mask(pd.Series([TAIL]))[0], TAIL_IN_0_6)
    truth = dict(zip(as_in_0_6(FRAME["text"]), FRAME["truth"], strict=True))
    sheet.assign(**{"class 1": sheet["text"].map(truth)}).to_csv("sheet.csv", index=False)

    casekit.load().review_in("sheet.csv", reviewer="model")
    human = casekit.load().headline().human
    assert (human.reviewed, human.set_aside) == (20, {})
