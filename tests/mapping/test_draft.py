"""`casekit map --to` on small model-written corpora."""

import codecs
from pathlib import Path

import pandas as pd
import pytest
import yaml

import casekit
from casekit.judges.local.onnx_embedder import OnnxEmbedder
from tests.support.planted import TOPICS

NEW = {name: ", ".join(words) for name, words in TOPICS.items()}
DRAFT = ["map", "--to", "new.yaml", "-o", "mapped", "--json"]


def rows(label, topic, count=6, city="North"):
    words = TOPICS[topic]
    texts = [f"{words[i % 6]} and {words[(i + 1) % 6]} at number {i}" for i in range(count)]
    return pd.DataFrame({"text": texts, "label": label, "city": city})


def small():
    return pd.concat([rows("Bins", "Waste"), rows("Forestry", "Trees"), rows("Highways", "Roads")])


@pytest.fixture
def old(write):
    Path("new.yaml").write_text(yaml.safe_dump(NEW))

    def write_files(frame, **settings):
        names = [name for name in frame["label"].unique() if name not in settings.get("exclude", [])]
        write(frame, **{"columns": {"group": "city"}} | ({} if "rubric" in settings else {"classes": names}) | settings)

    return write_files


def classes(result):
    return {(line["group"], line["category"]): line["class"] for line in result["categories"]}


def test_names_and_texts_decide_together(cli, old):
    frame = pd.concat(
        [
            small(),
            rows("D7", "Water"),
            rows("D7", "Noise", city="South"),
            rows("Outdoors", "Trees", 12),
            rows("Outdoors", "Water", 12),
            rows("Blocked sewer", "Waste").assign(text=""),
            rows("Noise", "Waste"),
            rows("Sonstiges", "Roads"),
            rows("Front desk", "Roads"),
        ]
    )
    old(frame, exclude=["Front desk"])
    result = cli(*DRAFT)
    drafted = classes(result)
    assert set(drafted.pop(("North", "Outdoors")).split("|")) == {"Trees", "Water"}
    assert drafted == {
        ("North", "Bins"): "Waste",
        ("North", "Forestry"): "Trees",
        ("North", "Highways"): "Roads",
        ("North", "D7"): "Water",
        ("South", "D7"): "Noise",
        ("North", "Blocked sewer"): "Water",
        ("North", "Noise"): "Noise",
        ("North", "Sonstiges"): "",
        ("North", "Front desk"): "",
    }
    assert result["categories"][0]["category"] == "Outdoors"
    assert casekit.load("mapped").corpus.rows["label"].value_counts()["Noise"] == 12


def test_the_file_is_safe_in_a_spreadsheet_and_reads_back(cli, old):
    risky = rows("=Straßen", "Roads", 1).assign(text="=1+1 pothole, write to ann@example.org")
    old(pd.concat([small(), risky]))
    cli(*DRAFT)
    content = Path("mapped/mapping.csv").read_bytes()
    assert content.startswith(codecs.BOM_UTF8) and b"ann@" not in content and b'"=' not in content
    header = ["group", "category", "rows", "class", "agree", "proposed", "examples"]
    assert list(pd.read_csv("mapped/mapping.csv")) == header
    assert casekit.load("mapped").corpus.categories["matched"].all()


@pytest.mark.parametrize("again", [DRAFT, ["map", "mapped", "-o", "mapped", "--json"]], ids=["old", "new"])
def test_running_again_keeps_edits_and_adds_categories(cli, old, again):
    old(small())
    cli(*DRAFT)
    edited = pd.read_csv("mapped/mapping.csv", dtype=str).assign(**{"class": "Noise", "note": "geprüft"})
    edited.to_csv("mapped/mapping.csv", sep=";", index=False, encoding="cp1252")
    with open("mapped/corpus.yaml", "a") as file:
        file.write("mask: true  # mine\n")
    before = {path: path.read_bytes() for path in Path("mapped").glob("*.*") if path.is_file()}
    assert cli(*again)["categories"] == []
    assert {path: path.read_bytes() for path in before} == before

    pd.concat([small(), rows("Sewers", "Water")]).to_csv("rows.csv", index=False)
    assert classes(cli(*again)) == {("North", "Sewers"): "Water"}
    now = pd.read_csv("mapped/mapping.csv", sep=";", dtype=str)
    assert now[1:].to_numpy().tolist() == edited.to_numpy().tolist()
    assert Path("mapped/corpus.yaml").read_bytes() == before[Path("mapped/corpus.yaml")]


def test_codes_go_by_their_titles_and_not_by_the_new_lists_codes(cli, old):
    Path("old.csv").write_text("code,title\n11,Blocked sewer\n12,Loud party\n13,Roads\n")
    Path("new.csv").write_text("code,title\n11,Noise\n12,Roads\n13,Water and drains\n")
    old(pd.concat([rows("11", "Water"), rows("12", "Noise").assign(text=""), rows("13", "Roads")]), rubric="old.csv")
    lines = cli("map", "--to", "new.csv", "-o", "a/b", "--json")["categories"]
    assert {line["category"]: (line["title"], line["class"]) for line in lines} == {
        "11": ("Blocked sewer", "13 Water and drains"),
        "12": ("Loud party", "11 Noise"),
        "13": ("Roads", "12 Roads"),
    }
    assert set(casekit.load("a/b").corpus.rows["label"]) == {"Water and drains", "Roads"}


def test_settings_of_the_old_classes_go_and_the_others_stay(old):
    frame = small().assign(vendor=lambda frame: frame["label"], code="x")
    columns = {"group": "city", "follows": ["code"]}
    old(frame, columns=columns, mask=True, judges=["local", {"name": "v", "column": "vendor"}], predictions=["vendor"])
    result = casekit.load().map("new.yaml", "mapped")
    assert yaml.safe_load(Path(result.corpus).read_text()) == {
        "columns": {"group": "city"},
        "data": "../rows.csv",
        "judges": ["local"],
        "mapping": "mapping.csv",
        "mask": True,
        "rubric": "../new.yaml",
    }
    assert "'v'" in result.notes[0]


def test_an_official_table_is_carried_into_the_draft(cli, write):
    Path("official.csv").write_text("old,new\nBins,Noise\nForestry,Trees\nForestry,Roads\n")
    write(small(), classes=NEW, mapping="official.csv")
    assert classes(cli("map", "-o", "mapped", "--json")) == {("", "Highways"): "Roads"}
    assert casekit.load("mapped").corpus.categories["classes"].tolist() == [(4,), (1, 2), (2,)]


def test_the_judge_that_follows_embeds_nothing_again(cli, old, monkeypatch):
    old(small())
    cli(*DRAFT)
    monkeypatch.setattr(OnnxEmbedder, "__call__", lambda _, texts: pytest.fail(f"embedded {texts}"))
    assert cli("judge", "mapped", "--json")["rows"] == 18


def test_what_is_there_is_not_overwritten(cli, old):
    old(small())
    assert "another folder" in cli("map", "--to", "new.yaml", "-o", ".", status=2)
    assert "-o mapped" in cli("map", "--to", "new.yaml", status=2)
    assert "mc311" in cli("map", "--to", "nothing", "-o", "mapped", status=2)
    cli(*DRAFT)
    assert "other classes" in cli("map", "--to", "mc311", "-o", "mapped", status=2)

    Path("inner").mkdir()
    small().assign(category="a", **{"class": "Waste"}).to_csv("inner/mapping.csv", index=False)
    old(small(), data="inner/mapping.csv")
    assert "inputs" in cli("map", "--to", "new.yaml", "-o", "inner", status=2)
