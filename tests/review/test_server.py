"""The review page's server: its guards, and what its traffic gives away."""

import threading

import httpx
import pytest

import casekit
from casekit.review.server import review_server
from tests.support import planted
from tests.support.page import opened

WHO = {"tab": "1", "reviewer": "a", "queue": "measure"}


@pytest.fixture
def client(write):
    write(planted.corpus(100), **planted.PLAIN)
    with opened(casekit.load()) as session:
        server, address = review_server(session, 0, None)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base, _, token = address.partition("/#token=")
        assert server.server_address[0] == "127.0.0.1"
        with httpx.Client(base_url=base, headers={"Authorization": f"Bearer {token}"}, trust_env=False) as ours:
            yield ours
        server.shutdown()


def test_the_server_wants_its_token_host_and_origin(client):
    assert "default-src 'none'" in client.get("/").headers["content-security-policy"]
    assert client.get("/api/setup", headers={"Authorization": "é".encode()}).status_code == 403
    for wrong in ({"Authorization": ""}, {"Host": "other.test"}, {"Origin": "http://other.test"}, {"Origin": "null"}):
        assert client.post("/api/next", json=WHO, headers=wrong).status_code == 403
        assert client.get("/api/download", headers=wrong).status_code == 403


def test_only_a_row_that_was_shown_can_be_answered_and_only_once(client):
    item = client.post("/api/next", json=WHO).json()["item"]
    given = WHO | {"ticket": item["ticket"], "classes": ["Waste"]}
    for bad in ({"ticket": "x"}, {"tab": "2"}, {"classes": ["Wast"]}, {"classes": [0]}, {"reviewer": " "}, {"more": 1}):
        assert client.post("/api/answer", json=given | bad).status_code == 400
    assert [client.post("/api/answer", json=given).status_code for _ in range(2)] == [200, 400]
    assert casekit.load().headline().human.reviewed == 1


def test_a_blind_item_says_nothing_of_its_label(client):
    item = client.post("/api/next", json=WHO).json()["item"]

    assert item.pop("choices") == planted.CLASSES
    assert not any(name in str(item) for name in planted.CLASSES)


def test_reviewers_in_two_processes_get_different_rows(write):
    write(planted.corpus(100), **planted.PLAIN)
    with opened(casekit.load()) as one, opened(casekit.load()) as other:
        first, second = (
            session.next(session.tab("1", name), "measure") for session, name in [(one, "a"), (other, "b")]
        )

    assert first.item.texts != second.item.texts
