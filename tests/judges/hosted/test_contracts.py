"""What vendors document: finish reasons, waits, the limits of a schema, and what they report back."""

import json
from pathlib import Path

import pandas as pd
import pytest

import casekit
from casekit.web import retry_after
from tests.support import planted
from tests.support.vendor import RUN, WAYS, completion, enum_of, error, honest, text_of


@WAYS
@pytest.mark.parametrize("reason", ["error", "abort", "insufficient_system_resource", "network_error", "ERROR"])
def test_a_fault_in_the_finish_reason_is_tried_again(cli, clean_corpus, vendor, reason, way):
    unlucky = clean_corpus(30)["text"][3]

    def answer(text):
        return completion('{"labels": []}', reason) if text == unlucky and vendor.asked[text] == 1 else honest(text)

    vendor.answer = answer
    run = casekit.load().judge(yes=True, batch=bool(way))
    run = run if run.ok else casekit.load().judge(yes=True, batch=bool(way))
    assert (run.judged, run.failed, run.unsupported.rate) == (30, 0, 0)
    assert vendor.asked.total() == 31


NO_CLASS = [{"type": "text", "text": '{"labels": []}'}]


@WAYS
def test_a_reply_that_anthropic_could_not_keep_to_the_schema_is_tried_again(cli, clean_corpus, vendor, way):
    unlucky = clean_corpus(30, "anthropic")["text"][3]
    fault = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": NO_CLASS}
    fault |= {"stop_reason": "schema_enforcement_failed", "usage": {"input_tokens": 100, "output_tokens": 10}}
    vendor.answer = lambda text: (200, fault) if text == unlucky and vendor.asked[text] == 1 else honest(text)

    run = cli(*RUN, *way)
    assert (run["judged"], run["unsupported"]["rate"], vendor.asked.total()) == (30, 0, 31)


def test_a_reply_that_cohere_ends_with_an_error_is_tried_again(cli, clean_corpus, vendor):
    unlucky = clean_corpus(30, model="cohere_chat/command-a-03-2025", api_base=f"{vendor.url}/v2/chat")["text"][3]

    def respond(request):
        vendor.asked[text := text_of(json.loads(request.body))] += 1
        fails = text == unlucky and vendor.asked[text] == 1
        message = {"role": "assistant", "content": NO_CLASS if fails else [{"type": "text", "text": honest(text)}]}
        usage = {"tokens": {"input_tokens": 100, "output_tokens": 10}}
        return 200, {"id": "c", "finish_reason": "ERROR" if fails else "COMPLETE", "message": message, "usage": usage}

    vendor.respond = respond
    run = cli(*RUN)
    assert (run["judged"], run["unsupported"]["rate"], vendor.asked.total()) == (30, 0, 31)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After-Ms": "250", "Retry-After": "1"}, 0.25),
        ({"retry-after-ms": "soon", "retry-after": "2"}, 2),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after-ms": "-5"}, None),
        ({}, None),
    ],
)
def test_the_wait_that_a_vendor_asks_for(headers, seconds):
    assert retry_after(headers) == seconds


@pytest.mark.parametrize(("classes", "length", "listed"), [(1000, 15, True), (1001, 9, False), (251, 60, False)])
def test_the_schema_lists_the_classes_as_far_as_openai_allows(vendor, classes, length, listed):
    names = [f"kind {number:04}".ljust(length, "x") for number in range(classes)]
    vendor.answer = lambda text: json.dumps({"labels": [names[0]]})
    frame = pd.DataFrame({"text": ["one text", "another"], "label": names[:2]})
    casekit.from_frame(frame, classes=names, judges=[vendor.judge()], shortlist=False).judge(yes=True)
    assert [enum_of(body) for body in vendor.bodies if "response_format" in body] == [names * listed] * 2


@pytest.mark.parametrize(("model", "sent"), [("gpt-4o-mini", "temperature 0"), ("gpt-6-luna", "no temperature sent")])
def test_the_report_has_what_was_sent_and_the_version_that_answered(cli, clean_corpus, vendor, model, sent):
    clean_corpus(30, model=f"openai/{model}")
    vendor.answer = lambda text: completion(honest(text), model=f"{model}-2026-11-05")
    cli(*RUN)
    cli("report", "-o", "report.html")
    assert f"openai/{model}, {sent}, answered by {model}-2026-11-05" in Path("report.html").read_text()


def test_a_refused_text_shows_the_vendors_reason(cli, clean_corpus, vendor):
    refused = clean_corpus(30)["text"][3]
    reason = "Blocked by the content filter: violence"
    vendor.answer = lambda text: error(400, reason) if text == refused else honest(text)
    assert reason in " ".join(cli(*RUN)["notes"])


def test_ray_client_is_refused_with_what_to_use(cli, write, monkeypatch):
    write(planted.corpus(30), classes=planted.CLASSES)
    monkeypatch.setenv("RAY_ADDRESS", "ray://127.0.0.1:1")
    assert "ray job submit" in cli("judge", "--engine", "ray", status=2)
