"""The adapter interface, the built-in adapters on model-written files, and their downloads."""

import io
import json
import re
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import casekit
from casekit import web
from tests.conftest import ROOT
from tests.server import Server


def install(monkeypatch, name, code, group="casekit.adapters", target="", version=1):
    """What pip would leave: a module, and an entry point that names it."""
    info = Path(f"site/{name}-1.dist-info")
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n{name} = {name}{target}\n")
    Path(f"site/{name}.py").write_text(code)
    monkeypatch.syspath_prepend(Path("site").resolve())


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def test_the_documented_adapter_works_beside_a_broken_one(cli, write, monkeypatch):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/adapters.md").read_text(), re.S)[1]
    install(monkeypatch, "helpdesk", code)
    install(monkeypatch, "broken", "raise SystemExit('no licence')")
    listed = {item["name"]: item["problem"] for item in cli("adapters", "--json")["adapters"]}
    assert "no licence" in listed.pop("broken")
    assert listed == dict.fromkeys(["cfpb", "chaosnli", "helpdesk", "mc311"])
    Path("tickets.csv").write_text("ticket,body,queue\n1,I was charged twice,Billing\n2,I am locked out,Access\n")
    for adapter in ("helpdesk", "./site/helpdesk.py"):
        write(adapter=adapter, options={"path": "tickets.csv"})
        assert casekit.load().corpus.rows["label"].tolist() == ["Billing", "Access"]
    write(adapter="helpdesk")
    assert "Adapter 'helpdesk' failed: KeyError" in cli("audit", status=2)


COMPLAINTS = pd.DataFrame(
    [
        ("Consumer Loan", "Vehicle lease", "Vehicle_Loan"),
        ("Consumer Loan", "Installment loan", "Personal_Loan"),
        ("Debt collection", "Mortgage debt", "Debt_Collection"),
        ("Prepaid card", "", "Credit_Card"),
        ("Money transfers", "", "Money_Transfer"),
        ("Checking or savings account", "Personal line of credit", "Bank_Account"),
        ("Debt or credit management", "Credit repair services", "Credit_Reporting"),
        ("Payday loan, title loan, personal loan, or advance loan", "", "Personal_Loan"),
    ],
    columns=["Product", "Sub-product", "expected"],
).assign(**{"Consumer complaint narrative": "It went wrong.", "Complaint ID": range(8)})


def test_cfpb_is_fetched_from_the_archive(cli):
    files = {"/f/a_2025.zip": COMPLAINTS[:5], "/f/b_2025.zip": COMPLAINTS[3:], "/f/c_2026.zip": COMPLAINTS}
    broken = ["/f/b_2025.zip"]

    def respond(request):
        if request.path == "/":
            return 200, "".join(f'<a href="{name}">x</a>' for name in files).encode()
        content = zipped({"c.csv": files[request.path].to_csv(index=False)})
        if request.path in broken and broken.pop():
            return 200, content[:50], {"content-length": len(content), "connection": "close"}
        return 200, content

    with Server(respond) as server:
        command = ["fetch", "cfpb", "-O", f"url={server.url}/", "-O", "match=2025"]
        assert "broke off" in cli(*command, status=1)
        cli(*command)
    assert [request.path for request in server.requests].count("/f/a_2025.zip") == 1
    corpus = casekit.load().corpus
    assert corpus.rows["label"].tolist() == COMPLAINTS["expected"].tolist()
    assert corpus.dropped == {"repeated complaint id": 2}


def test_cfpb_without_narratives(cli):
    COMPLAINTS.assign(**{"Consumer complaint narrative": ""}).to_csv("c.csv")
    assert "removed narratives" in cli("init", "c.csv", status=2) and not Path("corpus.yaml").exists()


def test_chaosnli_is_fetched_and_keeps_its_distributions(cli):
    item = {"uid": "1", "majority_label": "n", "label_dist": [0.1, 0.9, 0], "label_count": [10, 90, 0], "entropy": 0.47}
    line = json.dumps(item | {"example": {"premise": "A dog runs.", "hypothesis": "It is late."}})
    archive = zipped({"v1/chaosNLI_snli.jsonl": line, "../elsewhere.txt": "x"})
    with Server(lambda r: (200, archive if "zip" in r.path else f"[data]({server.url}/v1.zip)".encode())) as server:
        cli("fetch", "chaosnli", "-O", f"url={server.url}/README.md")
    corpus = casekit.load().corpus
    assert corpus.rows["text"][0] == "premise: A dog runs.\n\nhypothesis: It is late."
    assert json.loads(corpus.table["label_dist"][0]) == [0.1, 0.9, 0] and corpus.config.judges[0].local == "nli"
    assert not Path("elsewhere.txt").exists()


@pytest.mark.parametrize("kind", ["text/html", "application/zip"])
def test_a_web_page_in_place_of_the_chaosnli_archive(cli, kind):
    with Server(
        lambda r: (
            200,
            f"<a href='{server.url}/v1.zip'>".encode(),
            {"content-type": kind if "zip" in r.path else "text/plain"},
        )
    ) as server:
        output = cli("fetch", "chaosnli", "-O", f"url={server.url}/README.md", status=1)
    assert "web page" in output and "casekit init chaosNLI_snli.jsonl" in output and not list(Path().rglob("*.zip"))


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


def test_socrata_paging_throttling_and_resume(cli, write, monkeypatch):
    monkeypatch.setenv("TOKEN", "abc")
    faults = {30: (429, {}, {"retry-after": 0}), 60: (202, {}, {"retry-after": 0}), 90: (403, {})}

    def respond(request):
        assert request.query["$order"] == ":id" and request.headers["x-app-token"] == "abc"
        offset = int(request.query["$offset"])
        return faults.pop(offset, (200, REQUESTS[offset : offset + 30]))  # under the limit that was asked for

    with Server(respond) as server:
        eighth_city(write, socrata=f"{server.url}/resource/x.json", token_env="TOKEN")
        assert "403" in cli("fetch", "mc311", status=1)
        cli("fetch", "mc311")
    assert [request.query["$offset"] for request in server.requests].count("0") == 1
    corpus = casekit.load().corpus
    assert (len(corpus), corpus.dropped) == (130, {"excluded by a rule": 50, "uninformative": 20})
    assert (
        corpus.rows["text"].str.contains(r"\[phone\]").all()
        and "not kept" not in Path("data/Newtown.jsonl").read_text()
    )
    assert corpus.rows.query("split == 'test'")["label"].value_counts().between(9, 13).all()


@pytest.mark.parametrize("pages", [True, False])
def test_open311_with_and_without_paging(cli, write, pages):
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


def test_retry_after_as_seconds_or_a_date():
    assert web.backoff(0, {"Retry-After": "7"}) == 7
    assert web.backoff(0, {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}) == 0
    assert 0 < web.backoff(0, {"Retry-After": "soon"}) < 1
