"""The local judges, on the example corpus with the real models."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
from casekit.judges.local import judge as local
from casekit.judges.local import runner
from casekit.judges.local.embedding import ENGLISH_MODELS
from casekit.judges.local.models import Embedder, pretrained
from casekit.judges.local.onnx_embedder import OnnxEmbedder
from tests.conftest import ROOT
from tests.server import Server

EXAMPLE = pd.read_csv(ROOT / "examples/requests.csv").query("label != 'Other'")


@pytest.fixture(scope="module")
def judged_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    casekit.from_frame(EXAMPLE, folder, rubric="mc311").judge()
    return folder


@pytest.fixture
def cached(judged_once):
    """A folder in which the example's embeddings are cached, and nothing is judged."""
    shutil.copytree(judged_once / ".casekit", ".casekit", ignore=shutil.ignore_patterns("store*"))


def study(frame=EXAMPLE, folder=".", **settings):
    return casekit.from_frame(frame, folder, rubric="mc311", **settings)


def test_it_finds_what_the_example_plants_and_claims_no_more(judged_once):
    one = study(folder=judged_once, columns={"group": "city", "native": "category"})
    audit, rows = one.audit(), one.rows()
    assert audit.ok and audit.unsupported.low < 22 / 302 < audit.unsupported.high and audit.undecided < 0.2
    assert not audit.measured and not audit.suspect_mappings and "policy" not in set(rows["cause"])
    outage = rows[rows["native"] == "Storm Outage"]  # a wrong mapping: the judge rejects what practice confirms
    assert "supported" not in set(outage["verdict"]) and outage["suggested"].mode()[0] == "Water_Sewer_Drainage"
    assert set(rows["verdict"][rows["cause"] == "contested"]) == {"undecided"}
    assert rows["route"][rows["cause"] == "contested"].eq("person").all()
    pair = audit.divergence[0]
    assert (pair.a, pair.b, pair.diverges) == ("Waste_Sanitation", "Trees_Vegetation", True)


def test_the_screens_word_changes_no_label_and_is_never_called_an_interval(cli, write, cached):
    write(EXAMPLE, rubric="mc311")
    said = cli("judge") + cli("audit") + cli("report") + Path("report.html").read_text()
    assert "probably wrong" in said and "not measured yet" in said and "casekit review" in said and "95%" not in said
    for how in ("replace", "drop"):
        assert "casekit review" in cli("export-targets", "-o", "t.csv", "--unsupported", how, status=1)
    assert not Path("t.csv").exists()


def test_a_judge_that_fails_its_floors_still_leaves_rows_and_advice(cli, write, cached):
    names = sorted(set(EXAMPLE["label"]))
    frame = EXAMPLE.assign(label=EXAMPLE["label"].map(dict(zip(names, np.roll(names, 1), strict=True))))
    write(frame.assign(panel=frame["label"]), rubric="mc311")
    assert "seems to misread" in cli("judge", status=1)
    cli("audit", "--rows", "r.csv", status=1), cli("report", status=1)
    assert pd.read_csv("r.csv")["support"].notna().all() and 'id="flagged"' in Path("report.html").read_text()
    classes = {item["name"]: item for item in cli("floors", "--json", status=1)["classes"]}
    trees = classes[names[names.index("Trees_Vegetation") - 1]]
    assert trees["misread"] and trees["instead"] == "Trees_Vegetation" and "tree" in " ".join(trees["phrases"])
    cli("export-targets", "-o", "t.csv", status=1)
    write(data="rows.csv", rubric="mc311", judges=["local", {"column": "panel"}])
    assert "adds nothing to targets" in cli("export-targets", "-o", "t.csv", "--fill", "local", status=1)


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("de", ["Die Mülltonne wurde seit zwei Wochen nicht geleert.", "Ein großer Ast ist vom Baum gefallen."]),
        ("zh", ["垃圾桶已经两个星期没有人来清理了。", "路边有一棵大树倒了，树枝挡住了路。"]),
    ],
)
def test_other_languages_get_a_multilingual_model(language, texts):
    one = casekit.from_frame(
        pd.DataFrame({"text": texts, "label": ["garbage", "trees"]}), classes=["garbage", "trees", "noise"], filter=True
    )
    assert f"not in English (mostly '{language}')" in " ".join(one.judge().notes)
    assert one.sets()["local"].tolist() == [["garbage"], ["trees"]]


@pytest.mark.parametrize("model", ENGLISH_MODELS, ids=lambda model: model.name)
@pytest.mark.models
def test_the_8_bit_models_are_the_published_ones(model):
    texts = EXAMPLE["text"][:20].str[:150].tolist()
    quick, published = model(texts).values.astype(float), Embedder(model.name)(texts).values.astype(float)
    assert (quick * published).sum(axis=1).min() > 0.98
    assert (model(texts[3:4]).values == quick[3]).all()  # whatever other texts are read with it


def test_scores_of_the_earlier_method_are_read_until_it_runs_again(cached, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setitem(local._METHOD, "local", 1)
        study().judge()
    assert study().audit().judged == study().plan().local_texts == len(EXAMPLE)


def test_it_is_blind_to_labels_and_order(judged_once, cached):
    shuffled = study(EXAMPLE[::-1].assign(label=EXAMPLE["label"].sample(frac=1, random_state=0).array))
    assert shuffled.judge().floors.judges[0].status == "failed"
    assert shuffled.sets()["local"].tolist()[::-1] == study(folder=judged_once).sets()["local"].tolist()


def test_new_rows_change_no_set_until_a_refit(cached):
    study(EXAMPLE[:30]).judge()
    before = study(EXAMPLE[:30]).sets()
    assert (study(EXAMPLE[:30]).rows()["verdict"] == "supported").mean() > 0.6
    study().judge()
    pd.testing.assert_frame_equal(study().sets()[:30], before)
    study().judge(refit=True)
    assert study().sets()["local"][:30].tolist() != before["local"].tolist()


def test_a_corpus_that_is_nine_tenths_one_class(cached):
    waste = EXAMPLE["label"] == "Waste_Sanitation"
    run = study(pd.concat([EXAMPLE[waste], EXAMPLE[~waste][: waste.sum() // 9]])).judge()
    assert run.unsupported.rate < 0.12 and run.floors.judges[0].status != "failed"


def test_an_interrupted_run_resumes(monkeypatch):
    monkeypatch.setattr(runner, "_CHUNK", 20)
    monkeypatch.setattr(local, "FIT_TEXTS", 30)
    monkeypatch.setattr(local, "BLOCK", 30)
    read, real = [], OnnxEmbedder.__call__

    def counted(self, texts):
        if len(read) == 17:
            read.append([])
            raise KeyboardInterrupt
        read.append([(self.name, text) for text in texts])
        return real(self, texts)

    monkeypatch.setattr(OnnxEmbedder, "__call__", counted)
    with pytest.raises(KeyboardInterrupt):
        study(EXAMPLE[:90]).judge()
    assert study(EXAMPLE[:90]).judge().judged == 90
    every = [item for chunk in read for item in chunk]
    assert len(every) == len(set(every))


def test_beside_a_panel_it_screens_and_fills(cached):
    both = study(EXAMPLE.assign(panel=EXAMPLE["label"]), judges=["local", {"name": "panel", "column": "panel"}])
    run = both.judge(sample=80)
    assert (run.voters, run.unsupported.rate) == (["panel"], 0)
    drawn = both.rows()["verdict"] != "unjudged"
    doubted = both.rows(judges=["local"])["support"].between(0.2, 0.8)
    assert drawn[doubted].mean() > drawn[~doubted].mean()
    assert (both.export_targets(fill="local").frame["source"] == np.where(drawn, "panel", "local")).all()


@pytest.mark.models
def test_a_model_that_cannot_be_loaded(cli, write):
    write(EXAMPLE[:5], rubric="mc311", judges=[{"local": "local", "models": ["./no/such/model"]}])
    assert "Cannot load the model ./no/such/model" in cli("judge", status=2)


def test_a_hub_that_is_down_is_asked_once(write):
    write(EXAMPLE[:5], rubric="mc311")
    with Server(lambda request: (503, b"")) as hub:
        environment = os.environ | {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": "empty", "HF_HUB_OFFLINE": "0"}
        run = subprocess.run(
            [sys.executable, "-m", "casekit", "judge"], env=environment, capture_output=True, text=True
        )
    assert run.returncode == 2 and "Cannot load the model" in run.stderr and "Traceback" not in run.stderr
    assert sum("/resolve/" in request.path for request in hub.requests) == 1


@pytest.mark.models
def test_a_tokenizer_without_its_files_is_downloaded_or_refused():
    from huggingface_hub import hf_hub_download
    from transformers import AutoTokenizer

    name = "sentence-transformers/all-MiniLM-L6-v2"
    config = hf_hub_download(name, "config.json", cache_dir="cache")
    with pytest.raises(casekit.InputError, match="tokenizer's files are missing"):
        pretrained(AutoTokenizer.from_pretrained, str(Path(config).parent))
    assert pretrained(AutoTokenizer.from_pretrained, name, cache_dir="cache").tokenize("dead tree") == ["dead", "tree"]


@pytest.mark.models
def test_named_models_and_nli_judges(cli, write):
    small = {"local": "local", "models": ["sentence-transformers/all-MiniLM-L6-v2"]}
    nli = {"local": "nli", "models": ["MoritzLaurer/deberta-v3-base-zeroshot-v2.0"]}
    frame = pd.DataFrame(
        {"text": ["The music is too loud.", "A dead tree may fall. " * 80], "label": ["noise", "trees"]}
    )
    write(frame, classes=["noise", "trees", "parking"], judges=[small, nli])
    assert [judge["read_in_part"] for judge in cli("judge", "--json")["floors"]["judges"]] == [1, 1]
    assert casekit.load().sets().values.tolist() == [[["noise"]] * 2, [["trees"]] * 2]
