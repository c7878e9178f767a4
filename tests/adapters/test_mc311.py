"""Collecting a city's requests from a Socrata or Open311 portal on loopback."""

from pathlib import Path

import pandas as pd
import pytest

import casekit
from tests.support.server import Server

REQUESTS = [
    {
        "service_request_id": i,
        "description": f"Please fix this thing, call 808-555-0100 about {i}" if i % 10 else "Test1",
        "service_name": ["Pothole", "Street Trees", "Missed Garbage", "Other"][i % 4],
        "requested_datetime": f"2024-{1 + i % 6:02}-{1 + i % 28:02}T{i % 24:02}:00:00Z",
        "reporter": "not kept",
    }
    for i in range(200)
]


def eighth_city(write, **city):
    city = {"calls_per_minute": 60_000, "page_size": 50} | city
    write(adapter="mc311", options={"only": ["Newtown"], "cities": {"Newtown": city}})


def test_a_socrata_download_waits_when_throttled_and_resumes_after_a_refusal(cli, write, monkeypatch):
    monkeypatch.setenv("TOKEN", "abc")
    faults = {30: (429, {}, {"retry-after": 0}), 60: (202, {}, {"retry-after": 0}), 90: (403, {})}

    def respond(request):
        assert request.query["$order"] == ":id"
        assert request.headers["x-app-token"] == "abc"
        offset = int(request.query["$offset"])
        return faults.pop(offset, (200, REQUESTS[offset : offset + 30]))  # under the limit that was asked for

    with Server(respond) as server:
        eighth_city(write, socrata=f"{server.url}/resource/x.json", token_env="TOKEN")
        assert "403" in cli("fetch", "mc311", status=1)
        cli("fetch", "mc311")
    assert [request.query["$offset"] for request in server.requests].count("0") == 1

    corpus = casekit.load().corpus
    assert (len(corpus), corpus.dropped) == (130, {"excluded by a rule": 50, "uninformative": 20})
    assert corpus.rows["text"].str.contains(r"\[phone\]").all()
    assert "not kept" not in Path("data/Newtown.jsonl").read_text()
    assert corpus.rows.query("split == 'test'")["label"].value_counts().between(9, 13).all()


@pytest.mark.parametrize("pages", [True, False])
def test_open311_gives_every_request_with_or_without_paging(cli, write, pages):
    def respond(request):
        query = request.query
        assert (pd.Timestamp(query["end_date"]) - pd.Timestamp(query["start_date"])).days <= 90
        rows = [row for row in REQUESTS if query["start_date"] <= row["requested_datetime"] <= query["end_date"]]
        start = 20 * (int(query["page"]) - 1) if pages else 0
        return 200, rows[start : start + 20] if pages else {"service_requests": [*rows[:20], {"description": "no id"}]}

    with Server(respond) as server:
        eighth_city(write, open311=server.url, since="2024-01-01", until="2024-06-30")
        cli("fetch", "mc311")

    assert sorted(casekit.read_table("data/Newtown.jsonl")["service_request_id"].astype(int)) == list(range(200))
