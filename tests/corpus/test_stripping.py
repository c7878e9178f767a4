"""Judges and reviewers get what the person wrote, and nothing that they wrote is lost."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casekit
from casekit.corpus.cleaning.mail import newest_message
from casekit.corpus.config import Strip
from casekit.review import views
from tests.support import planted
from tests.support.page import answer_on, opened, truthful
from tests.support.sheets import answer

FRAME = planted.corpus(120, flips=0.1)
NOTICE = "Please read the guide before you send this form, since most questions are answered there."
DISCLAIMER = "This e-mail is confidential and meant only for its addressee."
SHAPES = {
    "tag": "[{label}] {text}",
    "field": "Category: {label}\n{text}",
    "inline field": "Queue: {label} | {text}",
    "heading": "### Area\n\n{label}\n\n### Problem\n\n{text}",
    "bracketed field": "{text} (Category: {label})",
    "stock line": "{text}\nI am passing request 7{id[1]} to the {label} team.",
    "prefix": "{label} - {text}",
    "notice": f"{NOTICE}\n{{text}}",
    "reply": f"{{text}}\n\nRegards,\nDesk {{id}}\n\n{DISCLAIMER}\n\nOn 3 May 2026, Desk wrote:\n> {{id}} siren?",
    "outlook": "{text}\r\n\r\nFrom: Desk\r\nSent: 3 May\r\nTo: {id}\r\nSubject: Old\r\n\r\nThe old siren is mended.",
    "forward": "---------- Forwarded message ---------\nFrom: {id}\nDate: 3 May\n\n{text}",
    "chat": '[{{"role": "", "content": "Hello, how can I help?"}}, {{"content": [{{"text": "{text}"}}]}}]',
}


def shaped(shape, frame=FRAME):
    return frame.assign(text=[shape.format(**row) for row in frame.to_dict("records")])


def texts(frame, **settings):
    return casekit.from_frame(frame, **planted.PLAIN | settings).corpus.gists.tolist()


@pytest.mark.parametrize("shape", SHAPES)
def test_leaks_leave_the_texts_and_guesses_only_the_gists_and_fix_keeps_both(cli, shape):
    frame = shaped(SHAPES[shape])[["id", "text", "label"]]
    frame.to_csv("rows.csv", index=False, lineterminator="\r\n")
    cli("init", "rows.csv")

    is_a_guess = shape in ("notice", "reply", "outlook", "forward", "chat")
    for corpus in (casekit.load().corpus, casekit.from_frame(frame).corpus):
        assert corpus.gists.tolist() == FRAME["text"].tolist()
        without_leak = "### Problem\n\n" + FRAME["text"] if shape == "heading" else FRAME["text"]
        assert corpus.rows["text"].tolist() == (corpus.parts["text"] if is_a_guess else without_leak).tolist()
    assert ("#   After:" in Path("corpus.yaml").read_text()) != is_a_guess
    assert casekit.load().fix().frame["text"].tolist() == frame["text"].tolist()


def test_a_slot_is_emptied_whatever_class_it_names_and_in_any_part():
    frame = FRAME.assign(subject="[" + FRAME["truth"] + "] about " + FRAME["id"])
    assert (
        texts(frame, columns={"text": ["subject", "text"]})
        == shaped("subject: about {id}\n\ntext: {text}")["text"].tolist()
    )


@pytest.mark.parametrize(
    "shape",
    ["I have a {label} problem: {text}", "Device: {native}\n{text}", "It printed:\n> {id}\n> {id}\n> {id}\n{text}"],
)
def test_a_mention_a_forms_answer_and_a_quotation_stay(shape):
    frame = shaped(shape, FRAME.assign(native=["printer", "laptop"] * 60))
    assert texts(frame) == [text.removeprefix("It printed:\n") for text in frame["text"]]


def test_a_writers_own_words_in_the_slot_and_a_forms_questions_stay():
    frame = shaped("[{label}] {text}\nWhich district is it in?\n{city}")
    frame.loc[0, "text"] = "[URGENT gas smell in flat 1]\nOn Monday my neighbour wrote:\nthe pipe is cracked"
    assert texts(frame, strip=True)[:2] == [frame["text"][0], frame["text"][1].partition("] ")[2]]


def test_a_row_never_loses_its_whole_text():
    frame = shaped(SHAPES["notice"])
    frame.loc[0, "text"] = NOTICE
    assert texts(frame)[0] == NOTICE


@pytest.mark.parametrize(
    "newest",
    [
        "Still broken",
        "Hi Sam,\nAny news on this, please?",
        "Immer noch kaputt",
        "A tenant complains, see the mail below",
    ],
)
def test_a_message_that_says_too_little_keeps_what_it_quotes(newest):
    thread = f"{newest}\n\nOn 3 May 2026, Kim wrote:\n> The oak by the school has split.\n> -- \n> Kim"
    assert newest_message(thread, str) == f"{newest}\nThe oak by the school has split."


@given(
    st.lists(
        st.sampled_from(["> a", ">> b c", "-- ", "On x wrote:", "From: a", "To: b", "", "Thanks", "oak"]), max_size=12
    )
)
def test_any_thread_gives_only_its_own_words(lines):
    text = "\n".join(lines)
    assert set(newest_message(text, str).replace(">", " ").split()) <= set(text.replace(">", " ").split())


def test_what_was_found_is_kept_so_that_new_rows_change_no_earlier_text():
    first = shaped(SHAPES["notice"])
    casekit.from_frame(first, **planted.PLAIN).judge()

    both = pd.concat([first, planted.month(2, rows=3000)], ignore_index=True)
    assert texts(both)[:120] == FRAME["text"].tolist()


OPTION = "My rubbish was not collected on the usual collection day"
WITH_OPTION = FRAME.assign(
    label=FRAME["truth"],
    text=FRAME["text"].mask(FRAME["truth"] == "Waste", OPTION + "\nI live in flat " + FRAME["id"]) + "\n" + NOTICE,
)
MAILS = FRAME.assign(label=FRAME["truth"], text=FRAME["text"] + "\nSent from my iPhone")
COVER = "My tenant has asked me to chase a repair for flat {id}.\n\nOn 3 May 2026, Sam wrote:\n> {text}"
PASSED_ON = MAILS.assign(text=FRAME["text"].mask(FRAME.index % 6 == 0, shaped(COVER)["text"]))
MAILS.loc[:2, "text"] = "Hi team,\nThanks!\n" + FRAME["text"][:3]


@pytest.mark.parametrize("frame", [WITH_OPTION, MAILS], ids=["option", "mail"])
def test_by_default_a_hosted_judge_gets_the_whole_complaint(cli, vendor, frame):
    frame[["id", "text", "label"]].to_csv("rows.csv", index=False)
    cli("init", "rows.csv")
    settings = casekit.read_yaml(Path("corpus.yaml")) | {"judges": [vendor.judge()]}
    assert casekit.Study(settings, Path()).judge(yes=True).unsupported.rate == 0
    assert set(vendor.asked) == set(frame["text"])


@pytest.mark.parametrize(
    ("frame", "strip", "left"),
    [
        (WITH_OPTION, {"quotes": True, "lines": [NOTICE, OPTION]}, Strip(quotes=True, lines=[NOTICE])),
        (MAILS, {"quotes": True}, Strip()),
        (PASSED_ON, {"quotes": True}, Strip()),
    ],
    ids=["option", "mail", "passed on"],
)
def test_an_entry_that_cuts_content_is_taken_out_and_only_its_texts_are_asked_again(
    cli, write, vendor, frame, strip, left
):
    write(frame, strip=strip, classes=planted.CLASSES, judges=[vendor.judge()])
    before = casekit.load().corpus.rows["text"]
    assert cli("judge", "--yes", "--json")["unsupported"]["rate"] > 0
    write(frame, strip=left.model_dump(), classes=planted.CLASSES, judges=[vendor.judge()])
    corpus = casekit.load().corpus
    assert corpus.strip == left
    run = cli("judge", "--yes", "--json")
    assert (run["unsupported"]["rate"], run["calls"]) == (0, (corpus.rows["text"] != before).sum())


@pytest.mark.parametrize("sheet_is_late", [False, True])
def test_an_answer_on_a_text_that_has_gained_content_is_asked_again_and_changes_nothing(write, sheet_is_late):
    settings = {"classes": planted.CLASSES, "judges": []}
    write(WITH_OPTION, strip={"lines": [OPTION]}, **settings)
    casekit.load().review_out("first.csv", rows=120)
    sheet = pd.read_csv("first.csv", dtype=str)
    ticks = sheet["text"].map(WITH_OPTION.set_index("text")["truth"]).fillna("Noise")
    sheet.assign(**{"class 1": ticks}).to_csv("first.csv", index=False)
    if not sheet_is_late:
        casekit.load().review_in("first.csv", reviewer="model")
    write(WITH_OPTION, **settings)
    if sheet_is_late:
        casekit.load().review_in("first.csv", reviewer="model")

    study, cut = casekit.load(), (WITH_OPTION["label"] == "Waste").sum()
    human = study.headline().human
    assert (human.corrected.rate, human.set_aside, study.fix().changed) == (0, {"text_was_cut": cut}, 0)
    with opened(study) as session:
        assert len(answer_on(session, truthful(WITH_OPTION), 120)) == cut
    human = study.headline().human
    assert (human.reviewed, human.corrected.high, human.set_aside) == (120, 0, {})


def test_a_row_that_says_nothing_but_its_label_is_left_out_and_counted():
    frame = shaped(SHAPES["prefix"], FRAME.assign(label=FRAME["truth"]))
    places = ["1 Oak St", "corner of Main St and 5th Ave", "12 elm road, Apt 4", "Bahnhofstraße 7", "please help", ""]
    frame.loc[:5, "text"] = frame["label"][:6] + " - " + places
    frame.loc[6, "text"] = frame["label"][6] + " - possum at 1 Oak St"
    frame.loc[7, "text"] = "1 Oak St"
    study = casekit.from_frame(frame, **planted.PLAIN)
    assert study.headline().dropped == {"say nothing but their label": 5}
    assert study.rows()["text"].tolist()[1:3] == ["possum at 1 Oak St", "1 Oak St"]
    assert study.fix(accept="panel", columns=False).frame.equals(frame)


def test_init_copies_no_address_or_number_into_corpus_yaml(cli):
    footer = "\nFor questions write to kim.lee@example.org or call us on 808-555-0100 at any time of day."
    shape = "{text}\nSent to {label} by kim.lee@example.org, 808-555-0100" + footer
    shaped(shape)[["id", "text", "label"]].to_csv("rows.csv", index=False)
    cli("init", "rows.csv")
    written = Path("corpus.yaml").read_text()
    assert "patterns" in written and "kim" not in written and "555" not in written


def test_answers_follow_their_rows_but_one_on_a_leaked_label_was_not_blind(write):
    frame = shaped("[{label}] {text}\n" + NOTICE)
    write(frame, strip=False, **planted.PLAIN)
    answer(casekit.load(), frame, rows=40)
    assert any("hold their own label" in note for note in casekit.load().headline().notes)

    write(frame, **planted.PLAIN)
    answer(casekit.load(), frame, "second.csv", rows=35)
    human = casekit.load().headline().human
    assert (human.reviewed, human.at_random) == (75, 35)

    with opened(casekit.load()) as session:
        blind, fixing = (views.item(session.next(session.tab(q, q), q))["rows"][0]["whole"] for q in ("measure", "fix"))
    assert blind is None and fixing.startswith("[")
