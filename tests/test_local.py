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
from casekit.judges.local import inference
from casekit.judges.local import judge as local
from casekit.judges.local.models import Embedder, pretrained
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


def test_it_finds_what_the_example_plants(judged_once):
    audit = study(folder=judged_once, columns={"group": "city", "native": "category"}).audit()
    assert audit.ok and audit.unsupported.low < 22 / 302 < audit.unsupported.high and audit.undecided < 0.2
    assert audit.suspect_mappings[0].native == "Storm Outage"
    assert (audit.divergence[0].a, audit.divergence[0].b, audit.divergence[0].diverges) == (
        "Waste_Sanitation",
        "Trees_Vegetation",
        True,
    )


def test_it_is_blind_to_labels_and_order(judged_once, cached):
    shuffled = study(EXAMPLE[::-1].assign(label=EXAMPLE["label"].sample(frac=1, random_state=0).array))
    assert shuffled.judge().floors.judges[0].status == "failed"
    assert shuffled.sets()["local"].tolist()[::-1] == study(folder=judged_once).sets()["local"].tolist()


def test_new_rows_change_nothing_until_a_refit(cached):
    study(EXAMPLE[:30]).judge()
    before = study(EXAMPLE[:30]).rows()
    assert (before["verdict"] == "supported").mean() > 0.6
    study().judge()
    pd.testing.assert_frame_equal(study().rows()[:30], before)
    study().judge(refit=True)
    assert (study().rows()["support"][:30] != before["support"]).any()


def test_a_corpus_that_is_nine_tenths_one_class(cached):
    waste = EXAMPLE["label"] == "Waste_Sanitation"
    run = study(pd.concat([EXAMPLE[waste], EXAMPLE[~waste][: waste.sum() // 9]])).judge()
    assert run.unsupported.rate < 0.12 and run.floors.judges[0].status != "failed"


def test_an_interrupted_run_resumes(monkeypatch):
    monkeypatch.setattr(inference, "_CHUNK", 20)
    monkeypatch.setattr(local, "FIT_TEXTS", 30)
    monkeypatch.setattr(local, "BLOCK", 30)
    read, real = [], Embedder.__call__

    def counted(self, texts):
        if len(read) == 17:
            read.append([])
            raise KeyboardInterrupt
        read.append([(self.name, text) for text in texts])
        return real(self, texts)

    monkeypatch.setattr(Embedder, "__call__", counted)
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


def test_a_tokenizer_without_its_files_is_downloaded_or_refused():
    from huggingface_hub import hf_hub_download
    from transformers import AutoTokenizer

    name = "sentence-transformers/all-MiniLM-L6-v2"
    config = hf_hub_download(name, "config.json", cache_dir="cache")
    with pytest.raises(casekit.InputError, match="tokenizer's files are missing"):
        pretrained(AutoTokenizer.from_pretrained, str(Path(config).parent))
    assert pretrained(AutoTokenizer.from_pretrained, name, cache_dir="cache").tokenize("dead tree") == ["dead", "tree"]


def test_thorough_and_nli_judges(cli, write):
    small = {"local": "local-thorough", "models": ["sentence-transformers/all-MiniLM-L6-v2"]}
    nli = {"local": "nli", "models": ["MoritzLaurer/deberta-v3-base-zeroshot-v2.0"]}
    frame = pd.DataFrame(
        {"text": ["The music is too loud.", "A dead tree may fall. " * 80], "label": ["noise", "trees"]}
    )
    write(frame, classes=["noise", "trees", "parking"], judges=[small, nli])
    assert [judge["read_in_part"] for judge in cli("judge", "--json")["floors"]["judges"]] == [1, 1]
    assert casekit.load().sets().values.tolist() == [[["noise"]] * 2, [["trees"]] * 2]
