"""The ChaosNLI adapter and its download, on model-written items."""

import json
from pathlib import Path

import pytest

import casekit
from tests.support.server import Server, zipped


def test_chaosnli_is_fetched_and_keeps_its_distributions(cli):
    item = {"uid": "1", "majority_label": "n", "label_dist": [0.1, 0.9, 0], "label_count": [10, 90, 0], "entropy": 0.47}
    line = json.dumps(item | {"example": {"premise": "A dog runs.", "hypothesis": "It is late."}})
    archive = zipped({"v1/chaosNLI_snli.jsonl": line, "../elsewhere.txt": "x"})
    with Server(lambda r: (200, archive if "zip" in r.path else f"[data]({server.url}/v1.zip)".encode())) as server:
        cli("fetch", "chaosnli", "-O", f"url={server.url}/README.md")
    corpus = casekit.load().corpus

    assert corpus.rows["text"][0] == "premise: A dog runs.\n\nhypothesis: It is late."
    assert json.loads(corpus.table["label_dist"][0]) == [0.1, 0.9, 0]
    assert corpus.config.judges[0].local == "nli"
    assert not Path("elsewhere.txt").exists()


@pytest.mark.parametrize("claimed_type", ["text/html", "application/zip"])
def test_a_web_page_in_place_of_the_archive_is_refused(cli, claimed_type):
    def respond(request):
        content_type = claimed_type if "zip" in request.path else "text/plain"
        return 200, f"<a href='{server.url}/v1.zip'>".encode(), {"content-type": content_type}

    with Server(respond) as server:
        output = cli("fetch", "chaosnli", "-O", f"url={server.url}/README.md", status=1)

    assert "web page" in output
    assert "casekit init chaosNLI_snli.jsonl" in output
    assert not list(Path().rglob("*.zip"))
