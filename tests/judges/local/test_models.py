"""Choosing, downloading and loading the local judges' models."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import casekit
from casekit.judges.local.embedding import ENGLISH_MODELS
from casekit.judges.local.models import Embedder, pretrained
from casekit.progress import log
from tests.support.server import Server
from tests.support.studies import EXAMPLE


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("de", ["Die Mülltonne wurde seit zwei Wochen nicht geleert.", "Ein großer Ast ist vom Baum gefallen."]),
        ("zh", ["垃圾桶已经两个星期没有人来清理了。", "路边有一棵大树倒了，树枝挡住了路。"]),
    ],
)
def test_other_languages_get_a_multilingual_model(language, texts, caplog, monkeypatch):
    monkeypatch.setattr(log, "propagate", True)  # which a command in an earlier test has turned off
    study = casekit.from_frame(
        pd.DataFrame({"text": texts, "label": ["garbage", "trees"]}), classes=["garbage", "trees", "noise"], filter=True
    )

    with caplog.at_level("INFO", "casekit"):
        study.judge()
    assert "with a multilingual model" in caplog.text
    assert study.sets()["local"].tolist() == [["garbage"], ["trees"]]


@pytest.mark.parametrize("model", ENGLISH_MODELS, ids=lambda model: model.name)
@pytest.mark.models
def test_the_8_bit_models_are_the_published_ones(model):
    texts = EXAMPLE["text"][:20].str[:150].tolist()
    quick = model(texts).values.astype(float)
    published = Embedder(model.name)(texts).values.astype(float)

    assert (quick * published).sum(axis=1).min() > 0.98
    assert (model(texts[3:4]).values == quick[3]).all()  # whatever other texts are read with it


@pytest.mark.models
def test_a_model_that_cannot_be_loaded_is_named(cli, write):
    write(EXAMPLE[:5], rubric="mc311", judges=[{"local": "local", "models": ["./no/such/model"]}])
    assert "Cannot load the model ./no/such/model" in cli("judge", status=2)


def test_a_hub_that_is_down_is_asked_once(write):
    write(EXAMPLE[:5], rubric="mc311")
    with Server(lambda request: (503, b"")) as hub:
        environment = os.environ | {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": "empty", "HF_HUB_OFFLINE": "0"}
        run = subprocess.run(
            [sys.executable, "-m", "casekit", "judge"], env=environment, capture_output=True, text=True
        )

    assert run.returncode == 2
    assert "Cannot load the model" in run.stderr
    assert "Traceback" not in run.stderr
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
def test_named_models_and_nli_judges_answer_and_count_texts_read_in_part(cli, write):
    small = {"local": "local", "models": ["sentence-transformers/all-MiniLM-L6-v2"]}
    nli = {"local": "nli", "models": ["MoritzLaurer/deberta-v3-base-zeroshot-v2.0"]}
    frame = pd.DataFrame(
        {"text": ["The music is too loud.", "A dead tree may fall. " * 80], "label": ["noise", "trees"]}
    )
    write(frame, classes=["noise", "trees", "parking"], judges=[small, nli])

    assert [judge["read_in_part"] for judge in cli("judge", "--json")["floors"]["judges"]] == [1, 1]
    assert casekit.load().sets().values.tolist() == [[["noise"]] * 2, [["trees"]] * 2]
