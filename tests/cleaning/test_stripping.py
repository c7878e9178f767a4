"""Judges and reviewers get what the person wrote, and nothing that they wrote is lost."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casekit
from casekit.cleaning.mail import newest_message
from casekit.review import views
from tests.support import planted
from tests.support.page import opened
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
    return casekit.from_frame(frame, **planted.PLAIN | settings).corpus.rows["text"].tolist()


@pytest.mark.parametrize("shape", SHAPES)
def test_init_finds_what_to_strip_and_fix_keeps_it(cli, shape):
    frame = shaped(SHAPES[shape])[["id", "text", "label"]]
    frame.to_csv("rows.csv", index=False, lineterminator="\r\n")
    cli("init", "rows.csv")

    assert casekit.load().corpus.rows["text"].tolist() == texts(frame, judges=[]) == FRAME["text"].tolist()
    assert "#   After:" in Path("corpus.yaml").read_text()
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


def test_with_paid_replies_only_leaks_go_until_update_and_the_plan_says_so(cli, write, vendor):
    frame, settings = shaped("[{label}] {text}\n" + NOTICE), {"classes": planted.CLASSES, "judges": [vendor.judge()]}
    write(frame, strip=False, **settings)
    cli("judge", "--yes")
    write(frame, **settings)

    assert casekit.load().corpus.rows["text"].tolist() == shaped("{text}\n" + NOTICE)["text"].tolist()
    assert "120 texts that it has answered are bought again" in cli("judge", "--dry-run")
    assert "init --update" in cli("judge", "--yes")

    cli("init", "--update")
    assert casekit.load().corpus.rows["text"].tolist() == FRAME["text"].tolist()
    assert "120 texts that it has answered are bought again" in cli("judge", "--dry-run")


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
    assert NOTICE in blind and "[" not in blind and fixing.startswith("[")
