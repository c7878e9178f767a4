"""The CFPB adapter and its download, on model-written complaints."""

from pathlib import Path

import pandas as pd

import casekit
from tests.support.server import Server, zipped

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


def test_an_export_without_narratives_is_refused(cli):
    COMPLAINTS.assign(**{"Consumer complaint narrative": ""}).to_csv("c.csv")

    assert "removed narratives" in cli("init", "c.csv", status=2)
    assert not Path("corpus.yaml").exists()
