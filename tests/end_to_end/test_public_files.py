"""The public files in ../shared/data are read whole, or refused with their cause."""

import numpy as np
import pytest

import casekit
from casekit.corpus.rules import apply_rules, load_rules
from tests.conftest import SHARED

pytestmark = pytest.mark.shared


def test_an_open311_file_has_every_row_kept_or_counted(write):
    write(adapter="mc311", options={"cities": {"Boston": {"file": str(SHARED / "portals/open311-boston.json")}}})
    corpus = casekit.load().corpus

    assert len(corpus) + sum(corpus.dropped.values()) == 120
    assert len(corpus) > 20


@pytest.mark.parametrize(
    ("file", "rows"),
    [
        ("cfpb/complaints-2015-2020.csv", 1532),
        ("cfpb/complaints-2013-2025.csv", 109),
        ("cfpb/complaints-resaved.csv", 141),
        ("chaosnli/chaosNLI_snli.jsonl", 1514),
        ("chaosnli/chaosNLI_mnli_m.jsonl", 1599),
        ("chaosnli/chaosNLI_alphanli.jsonl", 1532),
        ("banking77/test.csv", 3080),
    ],
)
def test_init_reads_every_row(cli, file, rows):
    cli("init", SHARED / file)
    assert cli("judge", "--dry-run", "--json")["rows"] == rows


@pytest.mark.parametrize(
    ("file", "cause"), [("cut-off", "ends inside a quoted cell"), ("no-narrative", "no column 'Consumer")]
)
def test_bad_cfpb_files_are_refused_with_their_cause(cli, write, file, cause):
    write(adapter="cfpb", options={"path": str(SHARED / f"cfpb/complaints-{file}.csv")})
    assert cause in cli("judge", status=2)


def test_html_mail_reads_as_the_plain_one():
    settings = {"classes": ["Billing", "Access", "Shipping", "Bug"]}
    html, plain = (casekit.read_table(SHARED / f"exports/html-mail{end}.csv") for end in ("", "-plain"))

    assert casekit.from_frame(html, **settings).corpus.rows["text"].equals(plain["text"])


@pytest.mark.parametrize("path", sorted((SHARED / "exports").glob("*")), ids=lambda path: path.name)
def test_each_export_gives_its_rows_and_classes(cli, path):
    cli("init", path)
    plan = cli("judge", "--dry-run", "--json")

    assert (plan["rows"], plan["classes"]) == ((45, 3) if path.name == "gbk.csv" else (60, 4))


def test_the_rules_agree_with_the_release_but_not_with_its_mistakes(tmp_path):
    table = casekit.read_table(SHARED / "portals/native_categories.csv")
    ours = apply_rules(load_rules(["mc311"], tmp_path, "")[0], table["native_category"])["label"]
    assert np.mean(ours.replace("", "General_Admin_Other") == table["class"]) >= 0.9

    by_name = dict(zip(table["native_category"], ours, strict=True))
    assert (by_name["Overcrowding"], by_name["Traffic/Pedestrian Signal"]) == (
        "Property_Housing_Code",
        "Traffic_Signals_Signs",
    )
