"""Servers that people host themselves: wrapped answers, small contexts and prompts that are cut."""

import json
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casekit
from casekit.judges.hosted.replies import reply_of
from casekit.stats.answers import State
from tests.conftest import SHARED
from tests.support import planted
from tests.support.server import Server
from tests.support.vendor import LONG_RUBRIC, RUN, completion, error, honest, text_of

ROWS = 40


def judge_at(server, **settings):
    return {"name": "ours", "model": "openai/ours", "api_base": f"{server.url}/v1"} | settings


def bodies(server):
    return [json.loads(request.body) for request in server.requests]


def asked_text(body):
    """Wherever the classes are."""
    return json.loads(body["messages"][-1]["content"].rpartition("\n")[2])["text"]


def judged_by(respond, classes=planted.CLASSES, rows=ROWS):
    """`respond(body)` is the server. Returns the run, and the requests."""
    with Server(lambda request: respond(json.loads(request.body))) as server:
        study = casekit.from_frame(planted.corpus(rows), classes=classes, judges=[judge_at(server)])
        return study.judge(yes=True), bodies(server)


WRAPPINGS = {
    "parts": lambda answer: completion(
        [
            {"type": "thinking", "thinking": [{"type": "text", "text": '{"labels": []}'}]},
            {"type": "text", "text": answer[:5]},
            {"type": "text", "text": answer[5:]},
        ]
    ),
    "channels": lambda answer: completion(
        f'<|channel|>analysis<|message|>{{"labels": []}}?<|end|><|start|>assistant<|channel|>final<|message|>{answer}'
    ),
    "channels without their tokens": lambda answer: completion(
        f'analysisMaybe {{"labels": []}}.assistantfinal{answer}'
    ),
    "reasoning_content": lambda answer: completion(reasoning_content=answer),
    "reasoning": lambda answer: completion("", reasoning=answer),
    "padding": lambda answer: completion(answer + "\n\t " * 30, "length"),
    "padding inside": lambda answer: completion(answer[:-1] + " " * 80, "length"),
    "tags": lambda answer: completion(f'<reasoning>Not {{"labels": []}}.</reasoning>{answer}'),
    "repeats": lambda answer: completion(answer * 3 + answer[:7], "length"),
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_whole_answer_is_read_in_any_wrapping_and_bought_once(wrapping):
    run, sent = judged_by(lambda body: WRAPPINGS[wrapping](honest(text_of(body))))
    assert (run.judged, run.failed, run.unsupported.rate) == (ROWS, 0, 0)
    assert len(sent) == ROWS and max(body["max_tokens"] for body in sent) < 200


@pytest.mark.parametrize(
    "draft",
    [
        lambda answer: completion(reasoning_content=f"It could be {answer}, but"),
        lambda answer: completion(f"<|channel|>analysis<|message|>{answer}<|end|>"),
        lambda answer: completion(f"{answer} No, wait: it is rather", "length"),
    ],
    ids=["among thoughts", "analysis only", "second thoughts"],
)
def test_a_draft_is_no_answer(draft):
    run, _ = judged_by(lambda body: draft(honest(text_of(body))), rows=10)
    assert run.unsupported.rate is None and not run.ok


@given(st.lists(st.text(max_size=8), max_size=3), st.text(" \n\t", max_size=30), st.integers(2, 40))
def test_only_a_closed_object_survives_being_cut_off(names, padding, cut):
    answer = json.dumps({"labels": [re.sub(r"[<>\[`]", "", name) for name in names]})
    assert reply_of("length", answer + padding).raw == answer
    assert reply_of("length", answer[:-cut] + padding).state == State.CUT_OFF


@pytest.mark.parametrize("refusal", ["System role not supported", "Invalid role 'system'", "Only user and assistant"])
def test_a_model_with_no_system_role_gets_the_classes_from_the_user_and_keeps_its_schema(refusal):
    def respond(body):
        if body["messages"][0]["role"] == "system":
            return error(400, refusal)
        return completion(honest(asked_text(body)))

    run, sent = judged_by(respond)
    assert (run.judged, run.unsupported.rate) == (ROWS, 0)
    assert len(sent) < ROWS + 5 and "response_format" in sent[-1]


def test_the_room_for_thinking_shrinks_to_fit_the_context():
    def respond(body):
        if body["max_tokens"] + 220 > 2048:
            return error(400, "This model's maximum context length is 2048 tokens.")
        if body["max_tokens"] < 400:
            return completion("<think>Let me see", "length")
        return completion(f"<think>Yes.</think>{honest(text_of(body))}")

    run, sent = judged_by(respond)
    assert (run.judged, run.unsupported.rate) == (ROWS, 0)
    assert "response_format" in sent[-1]


def test_a_context_that_is_too_small_is_named_and_nothing_is_held_against_the_texts():
    run, sent = judged_by(lambda body: error(400, "the request exceeds the available context size"))
    notes = " ".join(run.notes)
    assert "ctx-size" in notes and "schema" not in notes and "is up" not in notes
    assert len(sent) < 10

    run, _ = judged_by(lambda body: completion(honest(text_of(body))))
    assert run.judged == ROWS


def test_replies_to_cut_prompts_do_not_count_and_are_asked_again_once_the_context_is_raised():
    context = 2048

    def respond(request):
        body = json.loads(request.body)
        tokens = len(json.dumps(body["messages"])) // 4
        answer = honest(text_of(body))
        return completion(answer.replace('"Waste"', "") if tokens > context else answer, sent=min(tokens, context))

    frame = planted.corpus(200)
    frame["text"] += [" please" * (row % 9) for row in frame.index]
    with Server(respond) as server:
        study = casekit.from_frame(frame, classes=LONG_RUBRIC, judges=[judge_at(server)])
        run = study.judge(yes=True)
        assert not run.ok and not run.measured and run.unsupported.rate is None
        assert "2,048 tokens" in " ".join(run.notes) and "ctx-size" in " ".join(run.notes)
        assert len(server.requests) < 40

        context = 32_000
        run = study.judge(yes=True)
    assert run.ok and (run.judged, run.unsupported.rate) == (200, 0)


def test_made_up_counts_can_be_disregarded(vendor):
    frame = planted.corpus(ROWS)
    frame["text"] += [" please" * (row % 9) for row in frame.index]
    vendor.usage = (1000, 10)
    study = casekit.from_frame(frame, classes=LONG_RUBRIC, judges=[vendor.judge(check_tokens=False)])
    assert study.judge(yes=True).judged == ROWS


@pytest.mark.parametrize("kind", ["openai", "anthropic", "gemini"])
def test_a_caching_vendors_usage_is_not_taken_for_cut_prompts(cli, write, vendor, kind):
    frame = planted.corpus(ROWS)
    frame["text"] += [" please" * (row % 9) for row in frame.index]
    write(frame, classes=LONG_RUBRIC, judges=[vendor.judge(kind)])
    vendor.cached = set()
    assert cli(*RUN)["judged"] == ROWS


def test_ollama_is_told_not_to_cut_and_its_refusal_is_explained(cli, write, vendor):
    write(planted.corpus(ROWS), classes=LONG_RUBRIC, judges=[vendor.judge("ollama")])
    vendor.context = 2048
    run = cli(*RUN, status=1)
    assert run["unsupported"]["rate"] is None and "longer context" in " ".join(run["notes"])


def reported_server(case, frame):
    """As the file's `about` describes it."""
    rows = {text: (number, fits) for number, (text, fits) in enumerate(zip(frame["text"], frame["fits"], strict=True))}

    def respond(request):
        body = json.loads(request.body)
        (number, fits), limit = rows[asked_text(body)], body["max_tokens"]
        holds = {
            "every": lambda n: number % n == 0,
            "fits": lambda name: name == fits,
            "has_system_message": lambda _: body["messages"][0]["role"] == "system",
            "max_tokens_over": lambda n: limit > n,
            "max_tokens_under": lambda n: limit < n,
        }
        rule = next(rule for rule in case["rules"] if all(holds[key](value) for key, value in rule["when"].items()))
        reply = json.dumps(rule["body"])
        for mark, number in {"<LIMIT>": limit, "<TOTAL>": limit + 220}.items():
            reply = reply.replace(f'"{mark}"', str(number)).replace(mark, str(number))
        padding = json.dumps(case.get("pad", "") * limit)[1:-1]
        return rule["status"], reply.replace("<FITS>", fits).replace("<PAD>", padding).encode()

    return Server(respond)


@pytest.mark.shared
@pytest.mark.parametrize("number", range(7))
def test_the_reported_replies(number):
    reported = json.loads((SHARED / "reported/replies.json").read_text())
    case, frame = reported["cases"][number], pd.read_csv(SHARED / "reported" / reported["data"])
    with reported_server(case, frame) as server:
        classes = case.get("classes", reported["classes"])
        run = casekit.from_frame(frame, classes=classes, judges=[judge_at(server)]).judge(yes=True)

    if "error" in case:
        assert not run.measured and run.unsupported.rate is None and re.search(case["error"], " ".join(run.notes))
    else:
        assert (run.judged, run.unsupported.rate) == (reported["rows"], reported["unsupported"] / reported["rows"])
        assert max(body["max_tokens"] for body in bodies(server)) < case.get("most_tokens", 10_000)
