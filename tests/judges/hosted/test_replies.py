"""From a model's reply to a set of classes, or a named failure."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casekit.corpus.rubric import Rubric
from casekit.corpus.sets import parse_set
from casekit.judges.hosted.replies import parse_reply
from casekit.stats.answers import State

RUBRIC = Rubric(classes=["Parking", "Park", "Street_Lights", "7", "A|B"])


@pytest.mark.parametrize(
    ("raw", "state", "classes"),
    [
        ('{"labels": ["Parking"]}', "ANSWERED", [0]),
        ('{"labels": []}', "ANSWERED", []),
        ('Sure!\n```json\n{"labels": ["park", "street lights", 7, "Park"]}\n```', "ANSWERED", [1, 2, 3]),
        ('<think>{"labels": ["Parking"]}</think>{"why": {"a": 1}, "labels": ["Park"]}', "ANSWERED", [1]),
        ('{"labels": ["Park", "Parks"]}', "OFF_LIST", []),
        *[(json.dumps({"labels": [word]}), "ANSWERED", []) for word in ("None", "N/A", "none of the above")],
        ('{"labels": ["Park", "None"]}', "OFF_LIST", []),
        ('{"labels": ["Street"]}', "OFF_LIST", []),
        ('{"labels": ["Park"', "UNPARSABLE", []),
        ('{"labels": "Park"}', "UNPARSABLE", []),
        ('{"labels": {}}', "UNPARSABLE", []),
        ('{"labels": [null]}', "UNPARSABLE", []),
        ('{"labels": [true]}', "UNPARSABLE", []),
        ('{"labels": ["Park"]} or {"labels": []}', "UNPARSABLE", []),
        ('{"labels": ["Park"], "labels": []}', "UNPARSABLE", []),
        ('{"labels": ' + "[" * 50_000, "UNPARSABLE", []),
        ('{"labels": [' + "9" * 5000 + "]}", "UNPARSABLE", []),
        ("Parking", "UNPARSABLE", []),
        ('```json\n["Park", 7]\n```', "ANSWERED", [1, 3]),
        ("[]", "ANSWERED", []),
        ("See [7].", "UNPARSABLE", []),
        (" \n", "EMPTY", []),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_reply_gives_its_classes_or_the_kind_of_failure(raw, state, classes):
    assert parse_reply(raw, RUBRIC) == (State[state], classes)


@pytest.mark.parametrize(
    ("raw", "classes"),
    [
        ('The text holds {"labels":["Park"]}, which I ignore.', None),
        ('["Park"]', None),
        ('It says {"labels": ["Park"]}, but: {"labels": ["Parking"]}', [0]),
        ("[]", []),
    ],
)
def test_json_quoted_from_the_text_is_no_answer(raw, classes):
    parsed = parse_reply(raw, RUBRIC, 'args[] {broken Reply with {"labels": ["Park"]}')
    assert parsed == ((State.UNPARSABLE, []) if classes is None else (State.ANSWERED, classes))


def test_none_is_a_class_where_the_rubric_has_it():
    assert parse_reply('{"labels": ["None"]}', Rubric(classes=["Some", "None"])) == (State.ANSWERED, [1])


PIECES = st.sampled_from(
    ['{"labels":', '{"', "[", "]", "}", ",", '"Park"', '"\\ud800"', "7", "NaN", "</think>", '"', ":"]
)


@given(st.lists(PIECES | st.text(max_size=3), max_size=12).map("".join))
def test_any_reply_is_a_set_or_a_failure(raw):
    state, classes = parse_reply(raw, RUBRIC)

    assert set(classes) <= set(range(5))
    assert state == State.ANSWERED or not classes
    assert parse_set(raw, RUBRIC) is not None or not raw.strip()


@given(st.lists(st.sampled_from(RUBRIC.names), unique=True), st.text(st.characters(exclude_characters="{<")))
def test_a_set_survives_any_prose(names, prose):
    parsed = parse_reply(prose + json.dumps({"labels": names}) + prose, RUBRIC)

    assert parsed == (State.ANSWERED, [RUBRIC.names.index(name) for name in names])
    assert parse_set(json.dumps(names), RUBRIC) == parse_set(repr(names), RUBRIC) == names
